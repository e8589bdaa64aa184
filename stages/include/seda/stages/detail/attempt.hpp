#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/os/fence.hpp"

namespace seda::detail {

// Passes a stop on from one token to another.
struct StopForwarder {
  std::stop_source source;
  void operator()() const { source.request_stop(); }
};

// Decides the race between one worker's call of a handler and its timeout. Thread-safe. If the
// worker is stuck, another thread, its heir, ends the run in its place. See Watchdog.
//
//   running ──expire()──> expired ──seize()──> seized ──release()──> released
//                            │                                          │
//      conclude(): the worker fails the event          conclude(): its heir has done so
//
// An attempt either returns in time or expires, never both, and nothing is emitted once it has
// expired. That costs the worker two stores and a load, and the watchdog a heavy fence.
class Attempt {
 public:
  using Number = std::uint64_t;

  enum class End : std::uint8_t { in_time, late, taken_over };

  // Guards one emit from within a handler.
  class Emitting {
   public:
    explicit Emitting(Attempt& attempt);
    Emitting(const Emitting&) = delete;
    Emitting& operator=(const Emitting&) = delete;
    ~Emitting() { attempt_.step_.store(step_, std::memory_order_release); }

    [[nodiscard]] bool allowed() const { return allowed_; }

   private:
    Attempt& attempt_;
    Number step_;
    bool allowed_ = true;
  };

  // The token of each attempt fires with `stop`, or when the attempt expires.
  explicit Attempt(std::stop_token stop);

  // For the worker.
  void begin_run() {
    run_.store(run_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  void enter(std::int64_t index) {
    step_.store(step_of(index) | inside, std::memory_order_release);
  }
  [[nodiscard]] const std::stop_token& token() const { return token_; }

  // False if the attempt has expired.
  bool leave(std::int64_t index) { return advance(step_of(index)); }

  // Ends an attempt that has thrown or expired. Waits for the heir, if there is one.
  End conclude();

  // For the worker, or for its heir.
  [[nodiscard]] bool has_emitted() const { return emitted_ == current(); }

  // For the watchdog.
  [[nodiscard]] Number current() const { return position() & ~phase; }

  [[nodiscard]] bool has_returned() const { return (step_.load() & phase) == 0; }

  // Expires attempt `number`, and returns the source of its token for the caller to fire. Returns
  // nothing if that attempt has ended, or has expired already.
  std::optional<std::stop_source> expire(Number number);

  // Reserves the worker's context for an heir, until release() or give_back(). False if the worker
  // has returned, or is in the middle of an emit.
  bool seize();
  void give_back() { set(State::expired); }  // No heir could be started.
  void release() { set(State::released); }   // The heir has ended the run.

 private:
  enum class State : std::uint8_t { running, expired, seized, released };

  // The low bits of a step. Both are clear outside the handler.
  static constexpr Number inside = 1;
  static constexpr Number emitting = 2;
  static constexpr Number phase = inside | emitting;

  static Number step_of(std::int64_t index) { return static_cast<Number>(index) * (phase + 1); }

  // The step is read first, so that the run is never the older of the two.
  [[nodiscard]] Number position() const {
    const Number step = step_.load();
    return (run_.load() << 32) | step;
  }

  bool advance(Number step) {
    step_.store(step, std::memory_order_release);
    // Pairs with the heavy fence in expire(): either the watchdog sees this step, or this thread
    // sees the flag and asks under the lock who has won.
    scheduler::light_fence();
    return !contested_.load(std::memory_order_relaxed) || is_running();
  }

  [[gnu::cold]] bool is_running();
  void set(State state);
  void renew_token();

  std::atomic<Number> run_{0};
  std::atomic<Number> step_{0};  // Within the run.
  std::atomic<bool> contested_{!scheduler::fences_available()};
  Number emitted_ = 0;  // The last attempt that emitted an event.
  std::stop_token token_;
  const std::stop_token stop_;
  std::optional<std::stop_callback<StopForwarder>> forwarder_;

  std::mutex mutex_;
  scheduler::Condition changed_;
  State state_ = State::running;
  std::stop_source source_;
};

}  // namespace seda::detail
