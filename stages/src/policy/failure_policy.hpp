#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "seda/stages/detail/worker_context.hpp"
#include "stage/stage_context.hpp"

namespace seda::detail {

// Makes one worker's claims, and decides how their events end: whether the breaker lets them run,
// and whether an event that went wrong fails, is retried or is dropped. Not thread-safe.
class FailurePolicy {
 public:
  FailurePolicy(StageContext& stage, scheduler::Claim& claim) : stage_{stage}, claim_{claim} {}

  // Each ends the previous claim, and returns how many events it got.
  std::int64_t claim(std::int64_t most);
  std::int64_t claim_despite_pauses();

  // Why the claim's events must fail without being handled, if they must.
  [[nodiscard]] std::optional<Fault> refusal() const;
  void refuse_all(Emitter& emitter, const Fault& fault);

  // See FailureSink::screen.
  std::optional<HandlerError> screen(EventContext& event_context);

  // Ends the claim's current event. `emitter` must hold that event's context. See
  // FailureSink::fail.
  void fail(Emitter& emitter, void* event, HandlerError error, bool has_emitted) noexcept;

  // To be called after the claim's last event has ended. Returns the run's time in the handler.
  Duration conclude(TimePoint now);

  [[nodiscard]] Duration timeout() const { return timeout_; }

  // The indices of the claim's events that will be retried, in ascending order.
  [[nodiscard]] const std::vector<std::int64_t>& postponed() const { return postponed_; }

 private:
  struct Finding {
    scheduler::Outcome outcome = scheduler::Outcome::failed;
    Cause cause = Cause::error;
    bool transient = true;  // Another attempt might succeed.
    bool lapsed = false;  // The event was cancelled, overdue or deferred: no fault of the handler.
  };

  std::int64_t begin(BreakerGate::Decision decision);
  bool may_begin(EventContext& event_context);
  Finding examine(const Emitter& emitter, const HandlerError& error);
  void update_breaker(BreakerGate& gate, const Finding& finding, const HandlerError& error);
  [[nodiscard]] bool may_retry(const HandlerError& error, unsigned attempts) const;
  bool postpone(scheduler::Run& event, unsigned attempts);
  [[nodiscard]] std::string reason_for(HandlerError& error, const Finding& finding) const;

  StageContext& stage_;
  scheduler::Claim& claim_;
  BreakerGate::Decision decision_ = BreakerGate::Decision::nothing;
  Duration timeout_ = no_timeout;  // The stage's timeout when the claim was made.
  bool defers_ = false;
  std::int64_t reported_ = 0;  // How many events of this claim the breaker has been told of.
  std::vector<std::int64_t> postponed_;
  TimePoint retry_at_;
};

}  // namespace seda::detail
