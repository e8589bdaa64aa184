#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/queue/amount.hpp"
#include "seda/stages/detail/emitter.hpp"

namespace seda::detail {

// Makes the workers of one stage emit in the order of their claims. Thread-safe.
//
// The oldest unfinished run is the head, and its worker emits straight downstream. Any other worker
// holds its events, leaves them here when its run ends, and goes on. The head's worker sends what
// was left, in order, before it passes the head on. What is left here is bounded by the window.
class Reorder {
 public:
  // One worker's part in this.
  class Turn {
   public:
    Turn(Emitter& emitter, scheduler::Stopwatch& blocked) : emitter_{emitter}, blocked_{blocked} {}

   private:
    friend class Reorder;

    Emitter& emitter_;
    scheduler::Stopwatch& blocked_;
    scheduler::Wakeup wakeup_;
    std::int64_t finished_ = 0;  // The events of its run, while it waits for the window.
  };

  explicit Reorder(scheduler::Amount window) : window_{window} {}

  // Before a worker handles the run that starts at `first`.
  void begin(Turn& turn, std::int64_t first);

  // After it has handled `count` events, which is none if the first was postponed.
  // Unless it `may_wait`, it may overfill the window.
  void end(Turn& turn, std::int64_t first, std::int64_t count, bool may_wait);

  // For events that no worker will handle. True if a worker must now call pass_over_skipped().
  bool skip(std::int64_t first, std::int64_t count);
  void pass_over_skipped(Turn& turn);

  [[nodiscard]] bool is_head(std::int64_t first);

  // For a stop that has run out of time. Sends the finished runs through `heir`, in order, past
  // those that have not ended. What those emit from now on is held until dissolve(), so that
  // nothing arrives out of order. It calls `before` first, unless it finds nothing to send yet.
  void overtake(Emitter& heir, const std::function<void()>& before);

  // Gives up on order, for a stop that has run out of time. What was left here goes to `heir`.
  void dissolve(Emitter& heir);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Deposit {
    std::int64_t end;
    scheduler::Amount amount;
    Emitter::Parcel events;
  };

  [[nodiscard]] bool may_emit(std::int64_t first) const {
    return (first == head_ && !overtaken_) || dissolved_;
  }
  void await_window(Turn& turn, std::int64_t first, Lock& lock);
  void deposit(Turn& turn, std::int64_t first, std::int64_t count);
  [[nodiscard]] bool holds_results() const;
  void send_deposits(Emitter& heir);
  void pass_head(Turn& turn, std::int64_t end, Lock& lock);

  const scheduler::Amount window_;

  std::mutex mutex_;
  std::int64_t head_ = 0;
  Turn* leader_ = nullptr;                 // That of a run that began as the head, until it ends.
  int passing_ = 0;                        // Workers that are sending deposits on.
  std::map<std::int64_t, Turn*> running_;  // Those that have begun behind the head.
  std::map<std::int64_t, Deposit> deposits_;
  scheduler::Amount deposited_;
  bool crowded_ = false;  // A worker waits for the window.
  bool overtaken_ = false;
  bool dissolved_ = false;
};

}  // namespace seda::detail
