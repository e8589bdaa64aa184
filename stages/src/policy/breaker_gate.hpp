#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "seda/controller/breaker.hpp"
#include "seda/scheduler/queue/queue.hpp"
#include "seda/stages/options.hpp"

namespace seda::detail {

// Puts a circuit breaker between a queue and its workers. Thread-safe. Its lock is taken before the
// queue's.
class BreakerGate {
 public:
  // What to do with a claim. `nothing` means that there is no claim. A `trial` is the one event
  // that tests the handler after a cooldown.
  enum class Decision : std::uint8_t { nothing, handle, trial, refuse };

  BreakerGate(const Breaker& options, scheduler::Queue& queue)
      : queue_{queue},
        waits_{options.when_open == WhenOpen::wait},
        breaker_{options.failures, options.cooldown} {}

  // As Queue::claim, but returns what to do with the run.
  Decision claim(scheduler::Claim& claim, std::int64_t most);

  void succeed(Decision decision);
  void fail(Decision decision);
  void advance(TimePoint now);
  void cancel_trial();  // Another event is then tried.

  [[nodiscard]] bool closed() const { return state_.load() == State::closed; }
  [[nodiscard]] bool on_trial() const { return state_.load() == State::on_trial; }
  [[nodiscard]] bool cooling() const { return state_.load() == State::open; }

 private:
  using State = controller::Breaker::State;

  void follow_breaker();

  scheduler::Queue& queue_;
  const bool waits_;

  // Copies of the breaker's state, so that a healthy stage takes no lock.
  std::atomic<State> state_{State::closed};
  std::atomic<bool> has_failures_{false};

  std::mutex mutex_;
  controller::Breaker breaker_;
  scheduler::Queue::PauseToken pause_{queue_, scheduler::Queue::PauseToken::To::claims};
};

}  // namespace seda::detail
