#include "seda/config/problems.hpp"

#include <algorithm>
#include <format>

#include "seda/builtin/encoding.hpp"
#include "seda/stages/text.hpp"

namespace seda::config {
namespace {

// An alias repeats the problems of its anchor, so equal ones are merged.
std::string tidy_and_list(std::vector<Problem>& problems, const std::string& file) {
  std::ranges::sort(problems);
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
  std::string text;
  for (const auto& [mark, message] : problems) {
    const std::string line =
        file.empty() ? message : std::format("{}:{}:{}: {}", file, mark.line, mark.column, message);
    text.append(text.empty() ? "" : "\n").append(printable(builtin::repair_utf8(line)));
  }
  return text;
}

}  // namespace

ConfigError::ConfigError(std::vector<Problem> problems, const std::string& file)
    : std::runtime_error{tidy_and_list(problems, file)}, problems_{std::move(problems)} {}

void Problems::add(Mark mark, std::string message) {
  if (!is_full() && !silenced_.contains(mark)) {
    problems_.push_back({mark, std::move(message)});
  }
}

bool Problems::attempt(Mark mark, const std::function<void()>& check) {
  if (is_full()) {
    return false;
  }
  try {
    check();
    return true;
  } catch (const ConfigError& error) {
    for (const Problem& problem : error.problems()) {
      add(problem.mark, problem.message);
    }
  } catch (const std::invalid_argument& error) {
    add(mark, error.what());
  }
  return false;
}

void Problems::raise(const std::string& file) const {
  if (problems_.empty()) {
    return;
  }
  std::vector<Problem> all = problems_;
  if (is_full() && !file.empty()) {
    all.push_back(
        {std::ranges::max(all).mark, std::format("the check stopped at {} problems", most)});
  }
  throw ConfigError{std::move(all), file};
}

}  // namespace seda::config
