#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "seda/stages/options.hpp"

namespace seda::builtin {

class Child;
class Keeper;
class Resident;

// Starts and ends the child processes of one stage. Thread-safe. Make it with std::make_shared.
//
// A stop token kills the child's whole process group, and so does the end of the child or of this
// process. Each failure is a std::exception that says how the child ended.
class Children : public std::enable_shared_from_this<Children> {
 public:
  static constexpr std::size_t usual_max_output = std::size_t{16} << 20;

  struct Options {
    std::string program;  // A path.
    std::optional<std::size_t> memory_limit{};
    std::size_t max_output = usual_max_output;

    // Lines go in on descriptor 3 and come out on 4, which leaves standard output to the program.
    bool side_channel = false;

    // For residents.
    std::vector<std::string> arguments{};
    std::string greeting{};  // Goes before the first line.
  };

  // The defaults for a stage whose workers each have a process.
  static StageOptions stage_options() { return {.workers = {1, 64}, .queue = {.capacity = 256}}; }

  explicit Children(Options options);
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children();

  // Runs a child to its end, and returns what it printed.
  std::string run(const std::vector<std::string>& arguments, std::string_view input,
                  const std::stop_token& stop);

  // The calling thread's own, which lasts as long as the thread.
  Resident& resident();

 private:
  friend class Resident;

  std::unique_ptr<Child> start(const std::vector<std::string>& arguments,
                               const std::stop_token& stop);

  const Options options_;
  const std::unique_ptr<Keeper> keeper_;
};

// A child that answers each line with a line, and is started again if it ends. Not thread-safe.
class Resident {
 public:
  explicit Resident(std::shared_ptr<Children> children);
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;

  // Closes the child's input, and gives it a moment to end.
  ~Resident();

  // `line` and the answer both end in their only line feed. `warn`, if given, is told when a new
  // child is long in giving its first answer.
  std::string ask(std::string_view line, const std::stop_token& stop,
                  const std::function<void(std::string_view)>& warn = {});

 private:
  std::string exchange(std::string_view line, const std::stop_token& stop,
                       const std::function<void(std::string_view)>& warn);
  void back_off(const std::stop_token& stop);

  const std::shared_ptr<Children> children_;
  std::unique_ptr<Child> child_;
  bool has_answered_ = false;
  int failures_ = 0;  // In a row.
};

}  // namespace seda::builtin
