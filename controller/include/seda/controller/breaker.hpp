#pragma once

#include <chrono>
#include <cstdint>

namespace seda::controller {

// A circuit breaker. Not thread-safe.
//
//   closed ──failures in a row──> open ──cooldown──> half_open ──begin_trial()──> on_trial
//
// A trial that succeeds closes the breaker, and a trial that fails opens it again.
class Breaker {
 public:
  using Time = std::chrono::steady_clock::time_point;

  enum class State : std::uint8_t { closed, open, half_open, on_trial };

  Breaker(unsigned failures, Time::duration cooldown) : limit_{failures}, cooldown_{cooldown} {}

  // Unless the breaker is closed, only the result of a trial counts. Any other event began before
  // the breaker opened.
  void succeed(bool trial = false) {
    if (counts_result(trial)) {
      state_ = State::closed;
      failures_ = 0;
    }
  }

  void fail(Time now, bool trial = false) {
    if (counts_result(trial) && ++failures_ >= limit_) {
      state_ = State::open;
      opened_ = now;
    }
  }

  void advance(Time now) {
    if (state_ == State::open && now - opened_ >= cooldown_) {
      state_ = State::half_open;
    }
  }

  void begin_trial() { state_ = State::on_trial; }

  void cancel_trial() { state_ = state_ == State::on_trial ? State::half_open : state_; }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool has_failures() const { return failures_ > 0; }

 private:
  [[nodiscard]] bool counts_result(bool trial) const {
    return state_ == State::closed || (trial && state_ == State::on_trial);
  }

  std::uint64_t limit_;
  Time::duration cooldown_;
  State state_ = State::closed;
  std::uint64_t failures_ = 0;
  Time opened_;
};

}  // namespace seda::controller
