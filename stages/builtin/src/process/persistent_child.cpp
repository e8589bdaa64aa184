#include "persistent_child.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>
#include <utility>

#include "seda/builtin/value.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;
using Others = InputWatch::Others;
using Sight = InputWatch::Sight;

constexpr Duration patience_with_a_start = 2s;
constexpr Duration patience_with_a_first_answer = 3s;
constexpr Duration patience_after_an_answer = 5s;

constexpr std::string_view buffering_hint =
    "the child has not answered its first line; unless it is slow to start, it probably buffers "
    "its output, so make it flush after each line, as with `stdbuf -oL`, `sed -u` or `python3 -u`";

constexpr std::string_view polling_hint =
    "the child has printed a line but does not wait for the next, so a surplus line could pass "
    "for an answer; have it block on its input rather than check it now and then";

constexpr std::string_view working_hint =
    "the child has printed a line but is still at work, and its answer counts once it reads "
    "again; have it print anything but answers to standard error";

constexpr std::string_view banner_hint =
    "; if one is a banner, have the child flush it at once or print it to standard error";

// A child that is never seen to wait must not run out of time for that.
Duration within_timeout(Duration patience, const PersistentChild::Call& call) {
  return std::min(patience, call.timeout / 4);
}

}  // namespace

std::optional<std::string> PersistentChild::ask(std::string_view line, const Call& call) {
  const bool first = !has_answered_;
  if (first) {
    await_start(call);
  } else if (!child_.ended()) {
    child_.catch_up();
    child_.begin_event();
  }
  const bool may_hold_banner = watch_ == Watch::untried;
  drop_unasked_output();
  const bool taken = first ? await_line(greeting_ + std::string{line}, call.stop, call.warn)
                           : await_line(line, call.stop, {});
  std::string& output = child_.output();
  if (!first && !taken && !call.stop.stop_requested()) {
    return std::nullopt;
  }
  if (!output.contains('\n')) {
    throw std::runtime_error{first && call.warn && call.stop.stop_requested()
                                 ? std::string{buffering_hint} + child_.last_words()
                                 : child_.obituary()};
  }
  await_end_of_answer(call);
  if (may_hold_banner && watch_ == Watch::works) {
    // It was sent the line before it was ready, so its answer is the last line.
    output.erase(0, output.substr(0, output.rfind('\n')).rfind('\n') + 1);
  }
  drop_prompt();
  if (output.find('\n') + 1 != output.size()) {
    throw std::runtime_error{std::format("the child answered with more than one line: {}{}",
                                         Value{Value::Kind::string, output}.excerpt(),
                                         first ? banner_hint : "")};
  }
  has_answered_ = true;
  return std::exchange(output, {});
}

// Gives it time to print its banner. One thread may be reading while another is yet to print that.
void PersistentChild::await_start(const Call& call) {
  if (watch_ == Watch::off) {
    return;
  }
  const Duration patience = within_timeout(patience_with_a_start, call);
  const Sight sight = child_.await_reading(Others::must_sleep, patience, call.stop);
  if (sight == Sight::waiting) {
    watch_ = Watch::works;
  } else if (sight == Sight::unknown) {
    child_.await_calm(patience, call.stop);
  }
}

// Sends the line, and returns once the child has read and then printed a line, or has ended.
// False if it has not read the line.
bool PersistentChild::await_line(std::string_view line, const std::stop_token& stop,
                                 const Children::Warn& warn) {
  TimePoint until = warn ? after(patience_with_a_first_answer) : never;
  while (!child_.ended() && !out_of_step_) {
    if (!child_.serve(line, {true, stop, until})) {
      warn(buffering_hint);
      until = never;
    } else if (child_.took_input()) {
      return true;
    } else {
      drop_unasked_output();
    }
  }
  return false;
}

void PersistentChild::await_end_of_answer(const Call& call) {
  if (watch_ == Watch::off || child_.ended()) {
    return;
  }
  if (watch_ == Watch::untried) {
    try_watching(call);
    return;
  }
  // It has been seen to wait before. So until it does again, its answer may be yet to come.
  const auto is_at_work_after = [&](Duration patience) {
    return child_.await_reading(Others::may_run, patience, call.stop) == Sight::busy &&
           !child_.ended();
  };
  if (!is_at_work_after(patience_after_an_answer)) {
    return;
  }
  if (call.warn && !call.stop.stop_requested()) {
    call.warn(working_hint);
  }
  if (is_at_work_after(Duration::max())) {
    throw std::runtime_error{std::string{working_hint}};
  }
}

// After the first line of a child that was not seen to wait at its start.
void PersistentChild::try_watching(const Call& call) {
  const Duration patience = within_timeout(patience_after_an_answer, call);
  const Sight sight = child_.await_reading(Others::may_run, patience, call.stop);
  watch_ = sight == Sight::waiting ? Watch::works : Watch::off;
  if (sight == Sight::unknown) {
    child_.await_calm(patience, call.stop);  // If the line was a banner, the answer follows.
  } else if (sight == Sight::busy && !child_.ended() && !call.stop.stop_requested() && call.warn) {
    call.warn(polling_hint);
  }
}

// For what the child has printed while it had no line to answer.
void PersistentChild::drop_unasked_output() {
  std::string& output = child_.output();
  if (output.empty()) {
    return;
  }
  if (has_answered_) {
    out_of_step_ = out_of_step_ || output != prompt_;
  } else {
    prompt_ = output.substr(output.rfind('\n') + 1);
  }
  output.clear();
}

void PersistentChild::drop_prompt() {
  std::string& output = child_.output();
  if (!prompt_.empty() && output.ends_with('\n' + prompt_)) {
    output.resize(output.size() - prompt_.size());
  }
}

void PersistentChild::leave(const std::stop_token& stop, TimePoint until) noexcept try {
  if (std::string_view nothing; !child_.ended()) {
    child_.serve(nothing, {.stop = stop, .until = until});
  }
  drop_unasked_output();
} catch (const std::exception&) {
  out_of_step_ = true;  // It went past max_output.
}

}  // namespace seda::builtin
