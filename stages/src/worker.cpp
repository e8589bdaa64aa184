#include "worker.hpp"

#include <fmt/core.h>

#include "backoff.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

using scheduler::Claim;
using scheduler::Outcome;
using scheduler::Pace;
using scheduler::Run;

Worker::Worker(Workplace& place, scheduler::Stopwatch& blocked)
    : place_{place},
      guarded_{place.options.timeout || place.options.retry},
      lane_{*this, place.outputs, blocked, place.stop.get_token()},
      turn_{lane_.emitter(), blocked} {}

std::int64_t Worker::claim(std::int64_t most) {
  if (place_.gate) {
    ruling_ = place_.gate->claim(lane_.claim(), most);
  } else {
    ruling_ =
        place_.queue.claim(lane_.claim(), most) ? Gate::Ruling::handle : Gate::Ruling::nothing;
  }
  return ruling_ == Gate::Ruling::nothing ? 0 : lane_.claim().size();
}

std::optional<TimePoint> Worker::handle_run() {
  if (ruling_ == Gate::Ruling::refuse) {
    refuse_run("rejected: the breaker is open");
    return Clock::now();
  }
  begin_run();
  if (!guarded_) {
    place_.handler.run(lane_);
  } else if (!place_.handler.run_guarded(lane_)) {
    pinned_ = {};
    return std::nullopt;
  }
  const TimePoint now = account_for_run();
  end_run();
  return now;
}

void Worker::begin_run() {
  judged_ = 0;
  postponed_ = false;
  lane_.emitter().set_pace(place_.queue.slow() ? Pace::prompt : Pace::by_run);
  if (place_.reorder) {
    place_.reorder->begin(turn_, lane_.claim().sequence());
  }
}

TimePoint Worker::account_for_run() {
  Claim& claim = lane_.claim();
  const TimePoint now = Clock::now();
  const Duration cost = claim.time_in_handler(now);
  claim.set_cost(cost);
  place_.queue.observe(claim.size(), cost);
  if (place_.gate && judged_ < claim.size()) {
    place_.gate->succeed(ruling_);
  }
  return now;
}

void Worker::end_run(bool may_wait) {
  if (const Claim& claim = lane_.claim(); place_.reorder) {
    place_.reorder->end(turn_, claim.sequence(), claim.size() - (postponed_ ? 1 : 0), may_wait);
  } else {
    lane_.emitter().flush();
  }
}

void Worker::refuse_run(std::string_view reason) {
  Claim& claim = lane_.claim();
  const scheduler::EventLayout& layout = place_.queue.layout();
  begin_run();
  do {
    void* const event = claim.current_event(layout);
    if (claim.record(Outcome::failed)) {
      place_.faults.report(
          lane_.emitter(), Outcome::failed,
          {.stage = {}, .reason = std::string{reason}, .attempts = claim.attempts()}, event);
    }
    layout.destroy(event, 1);
  } while (claim.begin(claim.current() + 1));
  claim.set_cost({});
  end_run();
}

void Worker::end_stuck_run() {
  Claim& claim = lane_.claim();
  pinned_ = claim.pin();
  claim.cut();
  const Run copy = place_.handler.keeps_events()
                       ? place_.faults.type().copy(claim.current_event(place_.queue.layout()))
                       : Run{};
  fail(lane_, copy.empty() ? nullptr : copy.event(0), {.timed_out = true});
  claim.begin(claim.current() + 1);
  account_for_run();
  end_run(false);  // The event that it would wait for may be barred until this thread is done.
  end_claim();
}

void Worker::pass_over_skipped() {
  if (place_.reorder) {
    place_.reorder->pass_over_skipped(turn_);
  }
}

void Worker::flush() {
  lane_.emitter().set_pace(Pace::prompt);
  try {
    place_.handler.flush(lane_);
  } catch (...) {
    place_.faults.judge_outside_event(std::current_exception());
  }
  lane_.emitter().flush();
}

void Worker::fail(Lane& /*lane*/, void* event, Mishap mishap) noexcept {
  Claim& claim = lane_.claim();
  const Faults::Judgement judgement =
      mishap.error && !mishap.timed_out
          ? place_.faults.judge(mishap.error, lane_.stop_token().stop_requested())
          : Faults::Judgement{};
  if (mishap.timed_out) {
    ++place_.timed_out;
  }
  if (place_.gate) {
    tell_gate(*place_.gate, judgement.transient);
  }
  const unsigned attempts = claim.attempts() + 1;
  Run again = judgement.transient ? take_for_retry(event) : Run{};
  if (!again.empty()) {
    event = again.event(0);
    again.set_attempts(attempts);
    postponed_ =
        claim.postpone(again, after(backoff(place_.options.retry.value_or(Retry{}), attempts)));
  }
  if (!postponed_ && claim.record(judgement.outcome) && judgement.outcome != Outcome::dropped) {
    place_.faults.report(lane_.emitter(), judgement.outcome,
                         {.stage = {},
                          .reason = reason_for(mishap, judgement.outcome),
                          .attempts = attempts,
                          .error = mishap.error},
                         event);
  }
}

// An error that is the event's own fault shows that the component works.
void Worker::tell_gate(Gate& gate, bool failed) {
  Claim& claim = lane_.claim();
  if (!failed || judged_ < claim.current()) {
    gate.succeed(ruling_);
  }
  judged_ = claim.current() + 1;
  if (failed) {
    gate.fail(ruling_);
  }
  if (!gate.closed()) {
    claim.cut();
  }
}

// Empty if the event is not to be tried again. Else it has been moved there.
Run Worker::take_for_retry(void* event) {
  const auto& retry = place_.options.retry;
  const bool allowed = retry && lane_.claim().attempts() + 1 < retry->attempts;
  return allowed && event != nullptr && !lane_.attempt().has_emitted()
             ? place_.faults.type().take(event)
             : Run{};
}

std::string Worker::reason_for(Mishap& mishap, Outcome outcome) const {
  std::string reason = mishap.error ? describe(mishap.error) : std::move(mishap.reason);
  if (!mishap.timed_out) {
    return outcome == Outcome::abandoned ? "abandoned at the stop: " + reason : reason;
  }
  return fmt::format("timed out after {}{}{}", to_text(place_.options.timeout.value_or(Duration{})),
                     reason.empty() ? "" : ": ", reason);
}

}  // namespace seda::detail
