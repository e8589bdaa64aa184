#include "worker.hpp"

#include <algorithm>

namespace seda::detail {

using scheduler::Claim;
using scheduler::Pace;
using scheduler::Run;
using scheduler::Slot;

Worker::Worker(StageContext& stage, Handler& handler, Reorder* reorder,
               scheduler::Stopwatch& blocked)
    : stage_{stage},
      handler_{handler},
      reorder_{reorder},
      context_{*this, stage.outputs, blocked, stage.stop.get_token()},
      failure_policy_{stage, context_.claim()},
      turn_{context_.emitter(), blocked} {}

std::optional<TimePoint> Worker::handle_run() {
  if (const std::optional<Fault> refusal = failure_policy_.refusal()) {
    refuse_run(*refusal);
    return Clock::now();
  }
  begin_run();
  guarded_ = failure_policy_.timeout() != no_timeout || stage_.options.retry;
  if (!(context_.claim().traced() && !stage_.batched ? call_for_each_event() : call_handler())) {
    stage_.queue.unpin(std::exchange(pin_, {}));
    return std::nullopt;
  }
  const TimePoint now = account_for_run();
  end_run();
  return now;
}

// Each of the next three functions returns false if an heir has ended the run.
bool Worker::call_handler() {
  if (guarded_) {
    return handler_.run_guarded(context_);
  }
  handler_.run(context_);
  return true;
}

bool Worker::call_for_each_event() {
  Claim& claim = context_.claim();
  claim.set_stepwise(true);
  bool still_ours = true;
  do {
    const Slot slot = claim.current_slot();
    const Emitter::ContextScope scope{context_.emitter(), slot.take_event_context()};
    EventContext* const event_context = EventContext::of(context_.emitter().event_context());
    if (auto error =
            event_context != nullptr ? failure_policy_.screen(*event_context) : std::nullopt) {
      context_.fail(slot.event, std::move(*error));
      stage_.queue.layout().destroy(slot.event, 1);
      claim.begin_next();
    } else {
      still_ours =
          call_with_token(event_context != nullptr ? event_context->token() : std::stop_token{});
    }
  } while (still_ours && claim.resume());
  claim.set_stepwise(false);
  return still_ours;
}

// Calls the handler with a token that also fires with `own`, the event's token.
bool Worker::call_with_token(const std::stop_token& own) {
  if (!own.stop_possible()) {
    return call_handler();
  }
  const std::stop_source either;
  const std::stop_callback on_usual{context_.event_token(guarded_), StopForwarder{either}};
  const std::stop_callback on_own{own, StopForwarder{either}};
  const std::stop_token token = either.get_token();
  context_.override_token(&token);
  const bool still_ours = call_handler();
  context_.override_token(nullptr);
  return still_ours;
}

void Worker::begin_run() {
  context_.emitter().set_pace(stage_.queue.slow() ? Pace::prompt : Pace::by_run);
  if (reorder_ != nullptr) {
    reorder_->begin(turn_, context_.claim().sequence());
  }
}

TimePoint Worker::account_for_run() {
  const TimePoint now = Clock::now();
  stage_.queue.observe(context_.claim().size(), failure_policy_.conclude(now));
  return now;
}

// Only a batch has events after its first postponed one. Any of them that have ended emitted
// nothing, so the order skips them.
void Worker::end_run(bool may_wait) {
  if (reorder_ == nullptr) {
    context_.emitter().flush();
    return;
  }
  const Claim& claim = context_.claim();
  const std::vector<std::int64_t>& postponed = failure_policy_.postponed();
  const std::int64_t ended = postponed.empty() ? claim.size() : postponed.front();
  reorder_->end(turn_, claim.sequence(), ended, may_wait);
  for (std::int64_t index = ended + 1; index < claim.size(); ++index) {
    if (!std::ranges::binary_search(postponed, index) &&
        reorder_->skip(claim.sequence() + index, 1)) {
      pass_over_skipped();
    }
  }
}

void Worker::refuse_run(const Fault& fault) {
  begin_run();
  failure_policy_.refuse_all(context_.emitter(), fault);
  end_run();
}

bool Worker::refuse_next_run(const Fault& fault) {
  if (failure_policy_.claim_despite_pauses() == 0) {
    return false;
  }
  refuse_run(fault);
  return true;
}

void Worker::end_stuck_run() {
  Claim& claim = context_.claim();
  pin_ = claim.pin();
  for (bool more = true; more;) {
    const Slot slot = claim.current_slot();
    const Emitter::ContextScope scope{context_.emitter(), stage_.batched
                                                              ? slot.take_event_context()
                                                              : context_.emitter().event_context()};
    const Run copy =
        handler_.traits().keeps_events ? stage_.failure_reporter.type().copy(slot.event) : Run{};
    fail(context_, copy.empty() ? nullptr : copy.event(0), {.timed_out = true});
    more = claim.begin_next() || claim.resume();
  }
  account_for_run();
  end_run(false);  // No waiting: the head may be unclaimable until this heir is done.
  end_claim();
}

void Worker::pass_over_skipped() {
  if (reorder_ != nullptr) {
    reorder_->pass_over_skipped(turn_);
  }
}

void Worker::fail(WorkerContext& /*context*/, void* event, HandlerError error) noexcept {
  failure_policy_.fail(context_.emitter(), event, std::move(error),
                       context_.attempt().has_emitted());
}

}  // namespace seda::detail
