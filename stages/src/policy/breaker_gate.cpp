#include "breaker_gate.hpp"

namespace seda::detail {

BreakerGate::Ruling BreakerGate::claim(scheduler::Claim& claim, std::int64_t most) {
  if (closed()) {
    return queue_.claim(claim, most) ? Ruling::handle : Ruling::nothing;
  }
  const std::scoped_lock lock{mutex_};
  const State state = breaker_.state();
  if (!queue_.claim(claim, state == State::half_open ? 1 : most)) {
    return Ruling::nothing;
  }
  if (state == State::half_open) {
    breaker_.begin_trial();
    follow_breaker();
    return Ruling::trial;
  }
  return state == State::closed ? Ruling::handle : Ruling::refuse;
}

void BreakerGate::succeed(Ruling ruling) {
  if (has_failures_) {
    const std::scoped_lock lock{mutex_};
    breaker_.succeed(ruling == Ruling::trial);
    follow_breaker();
  }
}

void BreakerGate::fail(Ruling ruling) {
  const std::scoped_lock lock{mutex_};
  breaker_.fail(Clock::now(), ruling == Ruling::trial);
  follow_breaker();
}

void BreakerGate::advance(TimePoint now) {
  if (cooling()) {
    const std::scoped_lock lock{mutex_};
    breaker_.advance(now);
    follow_breaker();
  }
}

void BreakerGate::call_off_trial() {
  const std::scoped_lock lock{mutex_};
  breaker_.call_off_trial();
  follow_breaker();
}

void BreakerGate::follow_breaker() {
  const State state = breaker_.state();
  state_ = state;
  has_failures_ = breaker_.has_failures();
  pause_.set(waits_ && (state == State::open || state == State::on_trial));
}

}  // namespace seda::detail
