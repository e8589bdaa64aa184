#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "seda/stages/detail/worker_context.hpp"
#include "stage/stage_context.hpp"

namespace seda::detail {

// Makes one claim after another, and decides how their events end: whether the breaker lets them
// run, and whether one that went wrong fails, is tried again or is dropped. Not thread-safe.
class FailurePolicy {
 public:
  FailurePolicy(StageContext& place, scheduler::Claim& claim) : place_{place}, claim_{claim} {}

  // Each ends the previous claim, and returns how many events it got.
  std::int64_t claim(std::int64_t most);
  std::int64_t claim_despite_pauses();

  // Why the claim's events must fail without being handled, if they must.
  [[nodiscard]] std::optional<Fault> refusal() const;
  void refuse_all(Emitter& emitter, const Fault& fault);

  // See FailureSink::screen.
  std::optional<HandlerError> screen(EventContext& event_context);

  // Ends the claim's current event, whose event context the emitter has. See FailureSink::fail.
  void fail(Emitter& emitter, void* event, HandlerError error, bool has_emitted) noexcept;

  // After the handler has ended the claim's last event. Returns what the run cost.
  Duration conclude(TimePoint now);

  [[nodiscard]] Duration timeout() const { return timeout_; }

  // The events of the claim that will come again, by their place in it.
  [[nodiscard]] const std::vector<std::int64_t>& postponed() const { return postponed_; }

 private:
  struct Finding {
    scheduler::Outcome outcome = scheduler::Outcome::failed;
    Cause cause = Cause::error;
    bool transient = true;  // Another attempt might succeed.
    bool lapsed = false;    // It was not wanted, which says nothing of the handler.
  };

  std::int64_t begin(BreakerGate::Ruling ruling);
  bool may_begin(EventContext& event_context);
  Finding examine(const Emitter& emitter, const HandlerError& error);
  void tell_gate(BreakerGate& gate, const Finding& finding, const HandlerError& error);
  [[nodiscard]] bool may_retry(const HandlerError& error, unsigned attempts) const;
  bool postpone(scheduler::Run& event, unsigned attempts);
  [[nodiscard]] std::string reason_for(HandlerError& error, const Finding& finding) const;

  StageContext& place_;
  scheduler::Claim& claim_;
  BreakerGate::Ruling ruling_ = BreakerGate::Ruling::nothing;
  Duration timeout_ = no_timeout;  // The stage's, when the claim was made.
  bool defers_ = false;
  std::int64_t judged_ = 0;  // The events of this claim that the gate has heard of.
  std::vector<std::int64_t> postponed_;
  TimePoint retry_at_;
};

}  // namespace seda::detail
