#include "worker.hpp"

#include <algorithm>

namespace seda::detail {

using scheduler::Claim;
using scheduler::Pace;
using scheduler::Run;
using scheduler::Slot;

Worker::Worker(Workplace& place, Handler& handler, Reorder* reorder, scheduler::Stopwatch& blocked)
    : place_{place},
      handler_{handler},
      reorder_{reorder},
      lane_{*this, place.outputs, blocked, place.stop.get_token()},
      judge_{place, lane_.claim()},
      turn_{lane_.emitter(), blocked} {}

std::optional<TimePoint> Worker::handle_run() {
  if (const std::optional<Fault> refusal = judge_.refusal()) {
    refuse_run(*refusal);
    return Clock::now();
  }
  begin_run();
  guarded_ = judge_.timeout() != no_timeout || place_.options.retry;
  if (!(lane_.claim().traced() && !place_.batched ? call_for_each_event() : call_handler())) {
    place_.queue.unpin(std::exchange(pin_, {}));
    return std::nullopt;
  }
  const TimePoint now = account_for_run();
  end_run();
  return now;
}

// Each of these three is false if an heir has ended the run.
bool Worker::call_handler() {
  if (guarded_) {
    return handler_.run_guarded(lane_);
  }
  handler_.run(lane_);
  return true;
}

bool Worker::call_for_each_event() {
  Claim& claim = lane_.claim();
  claim.set_stepwise(true);
  bool still_ours = true;
  do {
    const Slot slot = claim.current_slot();
    const Emitter::InHand in_hand{lane_.emitter(), slot.take_trail()};
    Tracker* const tracker = Tracker::of(lane_.emitter().trail());
    if (auto mishap = tracker != nullptr ? judge_.screen(*tracker) : std::nullopt) {
      lane_.fail(slot.event, std::move(*mishap));
      place_.queue.layout().destroy(slot.event, 1);
      claim.begin_next();
    } else {
      still_ours = call_with_token(tracker != nullptr ? tracker->token() : std::stop_token{});
    }
  } while (still_ours && claim.resume());
  claim.set_stepwise(false);
  return still_ours;
}

// The handler's token also fires with the event's `own`.
bool Worker::call_with_token(const std::stop_token& own) {
  if (!own.stop_possible()) {
    return call_handler();
  }
  const std::stop_source either;
  const std::stop_callback on_usual{lane_.event_token(guarded_), Relay{either}};
  const std::stop_callback on_own{own, Relay{either}};
  const std::stop_token token = either.get_token();
  lane_.lend_token(&token);
  const bool still_ours = call_handler();
  lane_.lend_token(nullptr);
  return still_ours;
}

void Worker::begin_run() {
  lane_.emitter().set_pace(place_.queue.slow() ? Pace::prompt : Pace::by_run);
  if (reorder_ != nullptr) {
    reorder_->begin(turn_, lane_.claim().sequence());
  }
}

TimePoint Worker::account_for_run() {
  const TimePoint now = Clock::now();
  place_.queue.observe(lane_.claim().size(), judge_.conclude(now));
  return now;
}

// Only a batch has events after its first postponed one. Those that have ended emitted nothing.
void Worker::end_run(bool may_wait) {
  if (reorder_ == nullptr) {
    lane_.emitter().flush();
    return;
  }
  const Claim& claim = lane_.claim();
  const std::vector<std::int64_t>& postponed = judge_.postponed();
  const std::int64_t ended = postponed.empty() ? claim.size() : postponed.front();
  reorder_->end(turn_, claim.sequence(), ended, may_wait);
  for (std::int64_t place = ended + 1; place < claim.size(); ++place) {
    if (!std::ranges::binary_search(postponed, place) &&
        reorder_->skip(claim.sequence() + place, 1)) {
      pass_over_skipped();
    }
  }
}

void Worker::refuse_run(const Fault& fault) {
  begin_run();
  judge_.refuse_all(lane_.emitter(), fault);
  end_run();
}

bool Worker::refuse_next_run(const Fault& fault) {
  if (judge_.claim_past_bars() == 0) {
    return false;
  }
  refuse_run(fault);
  return true;
}

void Worker::end_stuck_run() {
  Claim& claim = lane_.claim();
  pin_ = claim.pin();
  for (bool more = true; more;) {
    const Slot slot = claim.current_slot();
    const Emitter::InHand in_hand{lane_.emitter(),
                                  place_.batched ? slot.take_trail() : lane_.emitter().trail()};
    const Run copy = handler_.traits().keeps_events ? place_.faults.type().copy(slot.event) : Run{};
    fail(lane_, copy.empty() ? nullptr : copy.event(0), {.timed_out = true});
    more = claim.begin_next() || claim.resume();
  }
  account_for_run();
  end_run(false);  // The event that it would wait for may be barred until this thread is done.
  end_claim();
}

void Worker::pass_over_skipped() {
  if (reorder_ != nullptr) {
    reorder_->pass_over_skipped(turn_);
  }
}

void Worker::fail(Lane& /*lane*/, void* event, Mishap mishap) noexcept {
  judge_.fail(lane_.emitter(), event, std::move(mishap), lane_.attempt().has_emitted());
}

}  // namespace seda::detail
