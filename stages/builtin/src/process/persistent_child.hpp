#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "child.hpp"

namespace seda::builtin {

// A child that answers each line with a line. After an exception it is of no more use.
// Not thread-safe.
//
// An answer is what the child prints between reading a line and waiting for the next. So a banner
// is no answer, and a second line fails the event that caused it, not the event after.
class PersistentChild {
 public:
  // See Children::ask().
  struct Call {
    const std::stop_token& stop;
    const Children::Warn& warn;
    Duration timeout;
  };

  PersistentChild(const Children::Options& options, OrphanReaper& reaper)
      : child_{options, options.arguments, reaper},
        greeting_{options.greeting},
        watch_{options.side_channel ? Watch::off : Watch::untried} {}

  // Nothing if the line is for another child: this one has answered before, and has since ended or
  // fallen out of step.
  std::optional<std::string> ask(std::string_view line, const Call& call);

  void end_input() { child_.end_input(); }

  // Waits for its end.
  void leave(const std::stop_token& stop, TimePoint until) noexcept;

  [[nodiscard]] bool has_answered() const { return has_answered_; }

  // Whether it has printed more after an answer was accepted, which puts that answer in doubt.
  [[nodiscard]] bool out_of_step() const { return out_of_step_; }

 private:
  // Whether we wait to see the child read again before we take its answer.
  enum class Watch : std::uint8_t {
    untried,
    works,  // The child has been seen to wait for input.
    off,    // It cannot be seen to, or has a side channel, which carries only answers.
  };

  void await_start(const Call& call);
  bool await_line(std::string_view line, const std::stop_token& stop, const Children::Warn& warn);
  void await_end_of_answer(const Call& call);
  void try_watching(const Call& call);
  void drop_unasked_output();
  void drop_prompt();

  Child child_;
  const std::string& greeting_;
  Watch watch_;
  std::string prompt_;  // The end of its banner, after the last line feed.
  bool has_answered_ = false;
  bool out_of_step_ = false;
};

}  // namespace seda::builtin
