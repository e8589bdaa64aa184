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
using Status = InputWatch::Status;

constexpr Duration max_start_wait = 2s;
constexpr Duration first_answer_warning_delay = 3s;
constexpr Duration max_wait_after_answer = 5s;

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

// Caps an optional wait, so that a child whose reads cannot be seen does not time out because of
// it.
Duration within_timeout(Duration max_wait, const PersistentChild::Call& call) {
  return std::min(max_wait, call.timeout / 4);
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
                                 ? std::string{buffering_hint} + child_.stderr_tail()
                                 : child_.describe_exit()};
  }
  await_end_of_answer(call);
  if (may_hold_banner && watch_ == Watch::works) {
    // The child got the line before it was ready, so all but the last line is a banner.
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

// Gives the child time to print its banner. All its threads must sleep, since one may be reading
// while another has yet to print.
void PersistentChild::await_start(const Call& call) {
  if (watch_ == Watch::off) {
    return;
  }
  const Duration max_wait = within_timeout(max_start_wait, call);
  const Status status = child_.await_reading(Others::must_sleep, max_wait, call.stop);
  if (status == Status::waiting) {
    watch_ = Watch::works;
  } else if (status == Status::unknown) {
    child_.await_quiet(max_wait, call.stop);
  }
}

// Sends the line, and returns once the child has read and then printed a line, or has ended.
// False if it has not read the line.
bool PersistentChild::await_line(std::string_view line, const std::stop_token& stop,
                                 const Children::Warn& warn) {
  TimePoint until = warn ? after(first_answer_warning_delay) : never;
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
  // The child has been seen to wait for input before. Until it waits again, its answer may be
  // incomplete.
  const auto is_at_work_after = [&](Duration max_wait) {
    return child_.await_reading(Others::may_run, max_wait, call.stop) == Status::busy &&
           !child_.ended();
  };
  if (!is_at_work_after(max_wait_after_answer)) {
    return;
  }
  if (call.warn && !call.stop.stop_requested()) {
    call.warn(working_hint);
  }
  if (is_at_work_after(Duration::max())) {
    throw std::runtime_error{std::string{working_hint}};
  }
}

// Decides `watch_` after the first line from a child that was not seen to wait at its start.
void PersistentChild::try_watching(const Call& call) {
  const Duration max_wait = within_timeout(max_wait_after_answer, call);
  const Status status = child_.await_reading(Others::may_run, max_wait, call.stop);
  watch_ = status == Status::waiting ? Watch::works : Watch::off;
  if (status == Status::unknown) {
    child_.await_quiet(max_wait, call.stop);  // If the line was a banner, the answer follows.
  } else if (status == Status::busy && !child_.ended() && !call.stop.stop_requested() &&
             call.warn) {
    call.warn(polling_hint);
  }
}

// Discards what the child printed while it had no line to answer. Before the first answer that is a
// banner. Later, anything but the prompt puts the child out of step.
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

void PersistentChild::await_exit(const std::stop_token& stop, TimePoint until) noexcept try {
  if (std::string_view nothing; !child_.ended()) {
    child_.serve(nothing, {.stop = stop, .until = until});
  }
  drop_unasked_output();
} catch (const std::exception&) {
  out_of_step_ = true;  // The child's output exceeded max_output.
}

}  // namespace seda::builtin
