#include "failure_policy.hpp"

#include <format>
#include <utility>

#include "seda/stages/detail/backoff.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

using scheduler::Outcome;
using scheduler::Run;

std::int64_t FailurePolicy::claim(std::int64_t most) {
  if (stage_.gate) {
    return begin(stage_.gate->claim(claim_, most));
  }
  return begin(stage_.queue.claim(claim_, most) ? BreakerGate::Decision::handle
                                                : BreakerGate::Decision::nothing);
}

std::int64_t FailurePolicy::claim_despite_pauses() {
  return begin(stage_.queue.claim_despite_pauses(claim_) ? BreakerGate::Decision::handle
                                                         : BreakerGate::Decision::nothing);
}

std::int64_t FailurePolicy::begin(BreakerGate::Decision decision) {
  decision_ = decision;
  timeout_ = stage_.timeout.load(std::memory_order_relaxed);
  defers_ = claim_.defers();
  reported_ = 0;
  postponed_.clear();
  return decision == BreakerGate::Decision::nothing ? 0 : claim_.size();
}

std::optional<Fault> FailurePolicy::refusal() const {
  if (const std::exception_ptr& flaw = claim_.flaw()) {
    try {
      std::rethrow_exception(flaw);
    } catch (const scheduler::KeyIsStuck& stuck) {
      return Fault{.stage = {}, .reason = stuck.what(), .cause = Cause::timeout};
    } catch (...) {
      return Fault{.stage = {}, .reason = describe(flaw), .error = flaw};
    }
  }
  if (decision_ == BreakerGate::Decision::refuse) {
    return Fault{.stage = {}, .reason = "rejected: the breaker is open", .cause = Cause::rejected};
  }
  return std::nullopt;
}

void FailurePolicy::refuse_all(Emitter& emitter, const Fault& fault) {
  do {
    const scheduler::Slot slot = claim_.current_slot();
    if (claim_.record(Outcome::failed)) {
      stage_.failure_reporter.report(emitter, Outcome::failed, fault, slot);
    } else if (const scheduler::EventContextPtr event_context = slot.take_event_context()) {
      event_context->lose(Outcome::abandoned);
    }
    stage_.queue.layout().destroy(slot.event, 1);
  } while (claim_.begin_next());
  claim_.set_cost({});
  if (stage_.gate && decision_ == BreakerGate::Decision::trial) {
    stage_.gate->cancel_trial();
  }
}

std::optional<HandlerError> FailurePolicy::screen(EventContext& event_context) {
  if (event_context.lapse()) {
    return HandlerError{.begun = false};
  }
  if (!may_begin(event_context)) {
    return HandlerError{.begun = false, .deferred = true};
  }
  return std::nullopt;
}

bool FailurePolicy::may_begin(EventContext& event_context) {
  if (defers_ && event_context.defer()) {
    return false;
  }
  if ((stage_.options.pure && !stage_.batched) || event_context.begin_work()) {
    return true;
  }
  // Another branch has deferred this event. Later events must be deferred too, or the next run
  // would deliver this one after them.
  if (!std::exchange(defers_, true)) {
    stage_.queue.begin_deferring();
  }
  return false;
}

void FailurePolicy::fail(Emitter& emitter, void* event, HandlerError error,
                         bool has_emitted) noexcept {
  const Finding finding = examine(emitter, error);
  if (stage_.gate) {
    update_breaker(*stage_.gate, finding, error);
  }
  const unsigned attempts = claim_.current_slot().attempts + (error.begun ? 1 : 0);
  Run again;
  if (finding.transient && event != nullptr && !has_emitted && may_retry(error, attempts)) {
    again = stage_.failure_reporter.type().take(event, emitter.event_context());
  }
  if (!again.empty()) {
    event = again.event(0);
    if (postpone(again, attempts)) {
      return;
    }
  }
  if (const bool recorded = claim_.record(finding.outcome);
      !recorded || finding.outcome == Outcome::dropped || error.deferred) {
    const bool cancelled = recorded && finding.lapsed && !error.deferred;
    stage_.cancelled += cancelled ? 1 : 0;
    if (emitter.event_context()) {
      emitter.event_context()->lose(cancelled ? Outcome::dropped : Outcome::abandoned);
    }
    return;
  }
  stage_.failure_reporter.report(emitter, finding.outcome,
                                 {.stage = {},
                                  .reason = reason_for(error, finding),
                                  .attempts = attempts,
                                  .error = error.error,
                                  .cause = finding.cause},
                                 event);
}

FailurePolicy::Finding FailurePolicy::examine(const Emitter& emitter, const HandlerError& error) {
  if (error.deferred) {
    stage_.pacer.refund();
    return {Outcome::deferred, Cause::stopped, false, true};
  }
  Finding finding;
  if (error.timed_out) {
    ++stage_.timed_out;
    finding.cause = Cause::timeout;
  } else if (error.error) {
    const auto [outcome, transient] =
        stage_.failure_reporter.classify(error.error, stage_.stop.stop_requested());
    finding = {outcome, outcome == Outcome::abandoned ? Cause::stopped : Cause::error, transient};
  }
  const EventContext* event_context = EventContext::of(emitter.event_context());
  if (const auto lapse = event_context != nullptr ? event_context->lapse() : std::nullopt) {
    return {*lapse == Cause::cancelled ? Outcome::dropped : Outcome::failed, *lapse, false, true};
  }
  return finding;
}

// An error that is the event's own fault counts as a success, since the handler works. A lapse
// counts as nothing. A batch that fails as a whole is one failure.
void FailurePolicy::update_breaker(BreakerGate& gate, const Finding& finding,
                                   const HandlerError& error) {
  const std::int64_t current = claim_.current();
  if (current < reported_) {
    return;
  }
  const bool whole_batch = stage_.batched && !error.alone && !finding.lapsed;
  if (reported_ < current || (!finding.transient && !finding.lapsed)) {
    gate.succeed(decision_);
  }
  reported_ = whole_batch ? claim_.size() : current + 1;
  if (finding.transient) {
    gate.fail(decision_);
  } else if (finding.lapsed && decision_ == BreakerGate::Decision::trial) {
    gate.cancel_trial();
  }
  if (!gate.closed()) {
    claim_.cut();
  }
}

// An event that failed alone has been overtaken by the rest of its batch, so it can be retried only
// in a stage that keeps no order.
bool FailurePolicy::may_retry(const HandlerError& error, unsigned attempts) const {
  const auto& retry = stage_.options.retry;
  const Discipline& discipline = stage_.discipline;
  const bool any_order = discipline.rank || (discipline.mode == Mode::parallel && !discipline.key);
  return retry && attempts < retry->attempts && (!error.alone || any_order);
}

// The events of a batch share one retry time, so that they come back together.
bool FailurePolicy::postpone(Run& event, unsigned attempts) {
  if (postponed_.empty()) {
    retry_at_ = after(backoff(stage_.options.retry.value_or(Retry{}), attempts));
  }
  event.set_attempts(attempts);
  if (!claim_.postpone(event, retry_at_)) {
    return false;
  }
  postponed_.push_back(claim_.current());
  return true;
}

Duration FailurePolicy::conclude(TimePoint now) {
  const Duration cost = claim_.time_in_handler(now);
  claim_.set_cost(cost);
  if (stage_.gate && reported_ < claim_.size()) {
    stage_.gate->succeed(decision_);
  }
  return cost;
}

std::string FailurePolicy::reason_for(HandlerError& error, const Finding& finding) const {
  if (finding.lapsed) {
    return std::string{reason_for_lapse(finding.cause)};
  }
  std::string reason = error.error ? describe(error.error) : std::move(error.reason);
  if (!error.timed_out) {
    return finding.outcome == Outcome::abandoned ? "abandoned at the stop: " + reason : reason;
  }
  return std::format("timed out after {}{}{}", to_text(timeout_), reason.empty() ? "" : ": ",
                     reason);
}

}  // namespace seda::detail
