#include "resident.hpp"

#include <stdexcept>
#include <utility>

#include "seda/builtin/value.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;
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

}  // namespace

std::optional<std::string> Resident::ask(std::string_view line, const std::stop_token& stop,
                                         const Children::Warn& warn) {
  const bool first = !has_answered_;
  const bool may_hold_banner = first && !await_start(stop);
  if (!first && !child_.ended()) {
    child_.catch_up();
    child_.begin_event();
  }
  drop_unasked_output();
  const bool taken =
      first ? await_line(greeting_ + std::string{line}, stop, warn) : await_line(line, stop, {});
  std::string& output = child_.output();
  if (!first && !taken && !stop.stop_requested()) {
    return std::nullopt;
  }
  if (!output.contains('\n')) {
    throw std::runtime_error{first && warn && stop.stop_requested()
                                 ? std::string{buffering_hint} + child_.last_words()
                                 : child_.obituary()};
  }
  if (await_end_of_answer(stop, warn) && may_hold_banner) {
    // It was sent the line before it was ready, so its answer is the last line.
    output.erase(0, output.substr(0, output.rfind('\n')).rfind('\n') + 1);
  }
  drop_prompt();
  if (output.find('\n') + 1 != output.size()) {
    throw std::runtime_error{"the child answered with more than one line: " +
                             Value{Value::Kind::string, output}.excerpt()};
  }
  has_answered_ = true;
  return std::exchange(output, {});
}

// Whether it was seen to wait for its first line.
bool Resident::await_start(const std::stop_token& stop) {
  return watched_ && child_.await_reading(patience_with_a_start, stop) == Sight::waiting;
}

// Sends the line, and returns once the child has read and then printed a line, or has ended.
// False if it has not read the line.
bool Resident::await_line(std::string_view line, const std::stop_token& stop,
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

// Whether it was seen to wait for another line.
bool Resident::await_end_of_answer(const std::stop_token& stop, const Children::Warn& warn) {
  if (!watched_ || child_.ended()) {
    return false;
  }
  const Sight sight = child_.await_reading(patience_after_an_answer, stop);
  watched_ = sight == Sight::waiting;
  if (sight == Sight::busy && !child_.ended() && warn) {
    warn(polling_hint);
  }
  return watched_;
}

// For what the child has printed while it had no line to answer.
void Resident::drop_unasked_output() {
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

void Resident::drop_prompt() {
  std::string& output = child_.output();
  if (!prompt_.empty() && output.ends_with('\n' + prompt_)) {
    output.resize(output.size() - prompt_.size());
  }
}

void Resident::leave(const std::stop_token& stop, TimePoint until) noexcept try {
  if (std::string_view nothing; !child_.ended()) {
    child_.serve(nothing, {.stop = stop, .until = until});
  }
  drop_unasked_output();
} catch (const std::exception&) {
  out_of_step_ = true;  // It went past max_output.
}

}  // namespace seda::builtin
