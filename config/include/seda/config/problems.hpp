#pragma once

#include <compare>
#include <cstddef>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace seda::config {

// A place in a pipeline file. Line and column count from 1.
struct Mark {
  int line = 1;
  int column = 1;

  friend auto operator<=>(const Mark&, const Mark&) = default;
};

struct Problem {
  Mark mark;
  std::string message;

  friend auto operator<=>(const Problem&, const Problem&) = default;
};

// What is wrong with a pipeline file. Once the file is known, what() has a line
// `file:line:column: message` for each problem.
class ConfigError : public std::runtime_error {
 public:
  ConfigError(Mark mark, std::string message)
      : ConfigError{std::vector<Problem>{{mark, std::move(message)}}} {}
  explicit ConfigError(std::vector<Problem> problems, const std::string& file = {});

  [[nodiscard]] const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

// Gathers problems, so that a user hears of them all at once.
class Problems {
 public:
  // After so many, no more are kept and no more checks are run.
  static constexpr std::size_t most = 100;

  void add(Mark mark, std::string message);

  // Drops later problems at `mark`. For a value that could not be read, they would be noise.
  void silence(Mark mark) { silenced_.insert(mark); }

  // Runs a check, and keeps what it throws: a ConfigError as it is, a std::invalid_argument as a
  // problem at `mark`. True if it passed.
  bool attempt(Mark mark, const std::function<void()>& check);

  [[nodiscard]] bool is_full() const { return problems_.size() >= most; }

  // Throws a ConfigError unless there is no problem.
  void raise(const std::string& file = {}) const;

 private:
  std::vector<Problem> problems_;
  std::set<Mark> silenced_;
};

}  // namespace seda::config
