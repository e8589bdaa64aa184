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
class Judge {
 public:
  Judge(Workplace& place, scheduler::Claim& claim) : place_{place}, claim_{claim} {}

  // Each ends the previous claim, and returns how many events it got.
  std::int64_t claim(std::int64_t most);
  std::int64_t claim_past_bars();

  // Why the claim's events must fail without being handled, if they must.
  [[nodiscard]] std::optional<Fault> refusal() const;
  void refuse_all(Emitter& emitter, const Fault& fault);

  // See Referee::screen.
  std::optional<Mishap> screen(Tracker& tracker);

  // Ends the claim's current event, whose trail the emitter has. See Referee::fail.
  void fail(Emitter& emitter, void* event, Mishap mishap, bool has_emitted) noexcept;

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

  std::int64_t begin(Gate::Ruling ruling);
  bool may_begin(Tracker& tracker);
  Finding examine(const Emitter& emitter, const Mishap& mishap);
  void tell_gate(Gate& gate, const Finding& finding, const Mishap& mishap);
  [[nodiscard]] bool may_retry(const Mishap& mishap, unsigned attempts) const;
  bool postpone(scheduler::Run& event, unsigned attempts);
  [[nodiscard]] std::string reason_for(Mishap& mishap, const Finding& finding) const;

  Workplace& place_;
  scheduler::Claim& claim_;
  Gate::Ruling ruling_ = Gate::Ruling::nothing;
  Duration timeout_ = no_timeout;  // The stage's, when the claim was made.
  bool defers_ = false;
  std::int64_t judged_ = 0;  // The events of this claim that the gate has heard of.
  std::vector<std::int64_t> postponed_;
  TimePoint retry_at_;
};

}  // namespace seda::detail
