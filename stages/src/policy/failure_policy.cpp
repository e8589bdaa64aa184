#include "failure_policy.hpp"

#include <format>
#include <utility>

#include "seda/stages/detail/backoff.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

using scheduler::Outcome;
using scheduler::Run;

std::int64_t Judge::claim(std::int64_t most) {
  if (place_.gate) {
    return begin(place_.gate->claim(claim_, most));
  }
  return begin(place_.queue.claim(claim_, most) ? Gate::Ruling::handle : Gate::Ruling::nothing);
}

std::int64_t Judge::claim_past_bars() {
  return begin(place_.queue.claim_past_bars(claim_) ? Gate::Ruling::handle : Gate::Ruling::nothing);
}

std::int64_t Judge::begin(Gate::Ruling ruling) {
  ruling_ = ruling;
  timeout_ = place_.timeout.load(std::memory_order_relaxed);
  defers_ = claim_.defers();
  judged_ = 0;
  postponed_.clear();
  return ruling == Gate::Ruling::nothing ? 0 : claim_.size();
}

std::optional<Fault> Judge::refusal() const {
  if (const std::exception_ptr& flaw = claim_.flaw()) {
    try {
      std::rethrow_exception(flaw);
    } catch (const scheduler::KeyIsStuck& stuck) {
      return Fault{.stage = {}, .reason = stuck.what(), .cause = Cause::timeout};
    } catch (...) {
      return Fault{.stage = {}, .reason = describe(flaw), .error = flaw};
    }
  }
  if (ruling_ == Gate::Ruling::refuse) {
    return Fault{.stage = {}, .reason = "rejected: the breaker is open", .cause = Cause::rejected};
  }
  return std::nullopt;
}

void Judge::refuse_all(Emitter& emitter, const Fault& fault) {
  do {
    const scheduler::Slot slot = claim_.current_slot();
    if (claim_.record(Outcome::failed)) {
      place_.faults.report(emitter, Outcome::failed, fault, slot);
    } else if (const scheduler::TrailPtr trail = slot.take_trail()) {
      trail->lose(Outcome::abandoned);
    }
    place_.queue.layout().destroy(slot.event, 1);
  } while (claim_.begin_next());
  claim_.set_cost({});
  if (place_.gate && ruling_ == Gate::Ruling::trial) {
    place_.gate->call_off_trial();
  }
}

std::optional<Mishap> Judge::screen(Tracker& tracker) {
  if (tracker.lapse()) {
    return Mishap{.begun = false};
  }
  if (!may_begin(tracker)) {
    return Mishap{.begun = false, .deferred = true};
  }
  return std::nullopt;
}

bool Judge::may_begin(Tracker& tracker) {
  if (defers_ && tracker.defer()) {
    return false;
  }
  if ((place_.options.pure && !place_.batched) || tracker.begin_work()) {
    return true;
  }
  // Another branch has deferred it. Later events follow, or the next run would deliver this one
  // after them.
  if (!std::exchange(defers_, true)) {
    place_.queue.begin_deferring();
  }
  return false;
}

void Judge::fail(Emitter& emitter, void* event, Mishap mishap, bool has_emitted) noexcept {
  const Finding finding = examine(emitter, mishap);
  if (place_.gate) {
    tell_gate(*place_.gate, finding, mishap);
  }
  const unsigned attempts = claim_.current_slot().attempts + (mishap.begun ? 1 : 0);
  Run again;
  if (finding.transient && event != nullptr && !has_emitted && may_retry(mishap, attempts)) {
    again = place_.faults.type().take(event, emitter.trail());
  }
  if (!again.empty()) {
    event = again.event(0);
    if (postpone(again, attempts)) {
      return;
    }
  }
  if (const bool recorded = claim_.record(finding.outcome);
      !recorded || finding.outcome == Outcome::dropped || mishap.deferred) {
    const bool cancelled = recorded && finding.lapsed && !mishap.deferred;
    place_.cancelled += cancelled ? 1 : 0;
    if (emitter.trail()) {
      emitter.trail()->lose(cancelled ? Outcome::dropped : Outcome::abandoned);
    }
    return;
  }
  place_.faults.report(emitter, finding.outcome,
                       {.stage = {},
                        .reason = reason_for(mishap, finding),
                        .attempts = attempts,
                        .error = mishap.error,
                        .cause = finding.cause},
                       event);
}

Judge::Finding Judge::examine(const Emitter& emitter, const Mishap& mishap) {
  if (mishap.deferred) {
    place_.pacer.refund();
    return {Outcome::deferred, Cause::stopped, false, true};
  }
  Finding finding;
  if (mishap.timed_out) {
    ++place_.timed_out;
    finding.cause = Cause::timeout;
  } else if (mishap.error) {
    const auto [outcome, transient] =
        place_.faults.judge(mishap.error, place_.stop.stop_requested());
    finding = {outcome, outcome == Outcome::abandoned ? Cause::stopped : Cause::error, transient};
  }
  const Tracker* tracker = Tracker::of(emitter.trail());
  if (const auto lapse = tracker != nullptr ? tracker->lapse() : std::nullopt) {
    return {*lapse == Cause::cancelled ? Outcome::dropped : Outcome::failed, *lapse, false, true};
  }
  return finding;
}

// An error that is the event's own fault shows that the component works, and a lapse shows nothing.
// A batch that fails as a whole is one failure.
void Judge::tell_gate(Gate& gate, const Finding& finding, const Mishap& mishap) {
  const std::int64_t current = claim_.current();
  if (current < judged_) {
    return;
  }
  const bool whole_batch = place_.batched && !mishap.alone && !finding.lapsed;
  if (judged_ < current || (!finding.transient && !finding.lapsed)) {
    gate.succeed(ruling_);
  }
  judged_ = whole_batch ? claim_.size() : current + 1;
  if (finding.transient) {
    gate.fail(ruling_);
  } else if (finding.lapsed && ruling_ == Gate::Ruling::trial) {
    gate.call_off_trial();
  }
  if (!gate.closed()) {
    claim_.cut();
  }
}

// An event that failed alone has been overtaken by the rest of its batch.
bool Judge::may_retry(const Mishap& mishap, unsigned attempts) const {
  const auto& retry = place_.options.retry;
  const Discipline& discipline = place_.discipline;
  const bool any_order = discipline.rank || (discipline.mode == Mode::parallel && !discipline.key);
  return retry && attempts < retry->attempts && (!mishap.alone || any_order);
}

// The events of a batch come back together.
bool Judge::postpone(Run& event, unsigned attempts) {
  if (postponed_.empty()) {
    retry_at_ = after(backoff(place_.options.retry.value_or(Retry{}), attempts));
  }
  event.set_attempts(attempts);
  if (!claim_.postpone(event, retry_at_)) {
    return false;
  }
  postponed_.push_back(claim_.current());
  return true;
}

Duration Judge::conclude(TimePoint now) {
  const Duration cost = claim_.time_in_handler(now);
  claim_.set_cost(cost);
  if (place_.gate && judged_ < claim_.size()) {
    place_.gate->succeed(ruling_);
  }
  return cost;
}

std::string Judge::reason_for(Mishap& mishap, const Finding& finding) const {
  if (finding.lapsed) {
    return std::string{reason_for_lapse(finding.cause)};
  }
  std::string reason = mishap.error ? describe(mishap.error) : std::move(mishap.reason);
  if (!mishap.timed_out) {
    return finding.outcome == Outcome::abandoned ? "abandoned at the stop: " + reason : reason;
  }
  return std::format("timed out after {}{}{}", to_text(timeout_), reason.empty() ? "" : ": ",
                     reason);
}

}  // namespace seda::detail
