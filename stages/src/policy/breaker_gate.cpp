#include "breaker_gate.hpp"

namespace seda::detail {

BreakerGate::Decision BreakerGate::claim(scheduler::Claim& claim, std::int64_t most) {
  if (closed()) {
    return queue_.claim(claim, most) ? Decision::handle : Decision::nothing;
  }
  const std::scoped_lock lock{mutex_};
  const State state = breaker_.state();
  if (!queue_.claim(claim, state == State::half_open ? 1 : most)) {
    return Decision::nothing;
  }
  if (state == State::half_open) {
    breaker_.begin_trial();
    follow_breaker();
    return Decision::trial;
  }
  return state == State::closed ? Decision::handle : Decision::refuse;
}

void BreakerGate::succeed(Decision decision) {
  if (has_failures_) {
    const std::scoped_lock lock{mutex_};
    breaker_.succeed(decision == Decision::trial);
    follow_breaker();
  }
}

void BreakerGate::fail(Decision decision) {
  const std::scoped_lock lock{mutex_};
  breaker_.fail(Clock::now(), decision == Decision::trial);
  follow_breaker();
}

void BreakerGate::advance(TimePoint now) {
  if (cooling()) {
    const std::scoped_lock lock{mutex_};
    breaker_.advance(now);
    follow_breaker();
  }
}

void BreakerGate::cancel_trial() {
  const std::scoped_lock lock{mutex_};
  breaker_.cancel_trial();
  follow_breaker();
}

void BreakerGate::follow_breaker() {
  const State state = breaker_.state();
  state_ = state;
  has_failures_ = breaker_.has_failures();
  pause_.set(waits_ && (state == State::open || state == State::on_trial));
}

}  // namespace seda::detail
