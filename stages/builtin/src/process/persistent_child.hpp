#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "child.hpp"

namespace seda::builtin {

// A child that answers each line with a line. It must be discarded after an exception. Not
// thread-safe.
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

  // Returns nothing if the caller should ask another child: this one has answered before, but ended
  // or fell out of step before it read the line.
  std::optional<std::string> ask(std::string_view line, const Call& call);

  void end_input() { child_.end_input(); }

  // Waits for the child to exit, and checks for surplus output.
  void await_exit(const std::stop_token& stop, TimePoint until) noexcept;

  [[nodiscard]] bool has_answered() const { return has_answered_; }

  // Whether the child printed more after an answer was accepted, which puts that answer in doubt.
  [[nodiscard]] bool out_of_step() const { return out_of_step_; }

 private:
  // Whether we wait to see the child read again before we take its answer.
  enum class Watch : std::uint8_t {
    untried,
    works,  // The child has been seen to wait for input.
    off,    // The child's waits cannot be seen, or it has a side channel that carries only answers.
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
  std::string prompt_;  // The end of the banner, after its last line feed.
  bool has_answered_ = false;
  bool out_of_step_ = false;
};

}  // namespace seda::builtin
