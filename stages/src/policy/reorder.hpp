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
// holds its output, deposits it here when its run ends, and goes on. The head's worker sends the
// deposits that follow its run, in order, and then moves the head on. The window bounds the
// deposits. A run is known by the sequence number of its first event.
class Reorder {
 public:
  // The state of one worker.
  class Turn {
   public:
    Turn(Emitter& emitter, scheduler::Stopwatch& blocked) : emitter_{emitter}, blocked_{blocked} {}

   private:
    friend class Reorder;

    Emitter& emitter_;
    scheduler::Stopwatch& blocked_;
    scheduler::Wakeup wakeup_;
    std::int64_t finished_ = 0;  // The size of its run, while the worker waits for the window.
  };

  explicit Reorder(scheduler::Amount window) : window_{window} {}

  // To be called before a worker handles the run that starts at `first`.
  void begin(Turn& turn, std::int64_t first);

  // To be called after the worker has handled `count` events, which is 0 if the first was
  // postponed. Unless the worker `may_wait`, its deposit may overfill the window.
  void end(Turn& turn, std::int64_t first, std::int64_t count, bool may_wait);

  // Marks events that no worker will handle. True if a worker must now call pass_over_skipped().
  bool skip(std::int64_t first, std::int64_t count);
  void pass_over_skipped(Turn& turn);

  [[nodiscard]] bool is_head(std::int64_t first);

  // For a stop that has run out of time. Sends the finished runs through `emitter`, in order, past
  // the unfinished ones. What the unfinished runs emit from now on is held until give_up_order(),
  // so that nothing arrives out of order. Calls `before` first, unless there is nothing to send
  // yet.
  void overtake(Emitter& emitter, const std::function<void()>& before);

  // For a stop that has run out of time. Sends the deposits through `emitter`, and lets every
  // worker emit straight downstream from now on.
  void give_up_order(Emitter& emitter);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Deposit {
    std::int64_t end;
    scheduler::Amount amount;
    Emitter::TakenEvents events;
  };

  [[nodiscard]] bool may_emit(std::int64_t first) const {
    return (first == head_ && !overtaken_) || order_given_up_;
  }
  void await_window(Turn& turn, std::int64_t first, Lock& lock);
  void deposit(Turn& turn, std::int64_t first, std::int64_t count);
  [[nodiscard]] bool holds_results() const;
  void send_deposits(Emitter& emitter);
  void pass_head(Turn& turn, std::int64_t end, Lock& lock);

  const scheduler::Amount window_;

  std::mutex mutex_;
  std::int64_t head_ = 0;
  Turn* head_turn_ = nullptr;              // Set while a run that began as the head goes on.
  int forwarding_ = 0;                     // Workers that are sending deposits on.
  std::map<std::int64_t, Turn*> running_;  // The runs that have begun behind the head.
  std::map<std::int64_t, Deposit> deposits_;
  scheduler::Amount deposited_;
  bool window_full_ = false;  // A worker waits for the window.
  bool overtaken_ = false;
  bool order_given_up_ = false;
};

}  // namespace seda::detail
