#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "child.hpp"

namespace seda::builtin {

// A child that answers each line with a line. After an exception it is of no more use.
// Not thread-safe.
class Resident {
 public:
  Resident(const Children::Options& options, Keeper& keeper)
      : child_{options, options.arguments, keeper}, greeting_{options.greeting} {}

  // Nothing if it has answered before, and has ended without reading this line.
  std::optional<std::string> ask(std::string_view line, const std::stop_token& stop,
                                 const Children::Warn& warn);

  void end_input() { child_.end_input(); }

  // Waits for its end. False if it has printed more than its answers.
  bool leave(const std::stop_token& stop, TimePoint until) noexcept;

  [[nodiscard]] bool has_answered() const { return has_answered_; }

 private:
  Child child_;
  const std::string& greeting_;
  bool has_answered_ = false;
};

}  // namespace seda::builtin
