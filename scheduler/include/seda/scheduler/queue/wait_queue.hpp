#pragma once

#include <atomic>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/pool/linger.hpp"
#include "seda/scheduler/queue/amount.hpp"
#include "seda/scheduler/queue/fair_share.hpp"

namespace seda::scheduler {

// A sender's place in a WaitQueue.
class Ticket {
 public:
  // Waits until the sender is woken. False if the deadline came first. The room may be gone again
  // by then, so the sender must be ready to wait again. `run_size` is how many events the queue's
  // workers take at once, and sets how long the sender lingers before it sleeps.
  bool wait_until(TimePoint deadline, std::int64_t run_size) {
    linger(run_size, [this](std::int64_t) { return wakeup_.is_notified(); });
    return wakeup_.wait_until(deadline);
  }

  // Ends the wait, or else the next one, as if there were room. Thread-safe.
  void interrupt() { wakeup_.notify(); }

 private:
  friend class WaitQueue;

  const Edge* edge_ = nullptr;
  Amount wanted_;
  bool queued_ = false;
  bool woken_ = false;
  Wakeup wakeup_;
};

// The senders that wait for room in a queue, in order of arrival. Later senders may not use the
// room that earlier ones want, so a fast sender cannot starve a slow one. But an edge that has got
// fewer events in than another goes ahead of that edge. The caller's lock guards everything but
// has_sleepers().
class WaitQueue {
 public:
  explicit WaitQueue(std::int64_t capacity) : capacity_{capacity}, fair_share_{capacity} {}

  // Adds the ticket at the back, unless it is queued already, and prepares it to wait.
  void join(Ticket& ticket, const Edge& edge, Amount wanted);

  // False if the ticket was not queued.
  bool leave(Ticket& ticket);

  // The room that a sender must leave to others. A sender whose ticket is null or not queued comes
  // after all that wait.
  [[nodiscard]] Amount room_for_others(const Edge& edge, const Ticket* ticket,
                                       bool queue_is_empty) const;
  [[nodiscard]] Amount wanted_by_others(const Ticket* ticket) const;

  void note_served(const Edge& edge, std::int64_t events) { fair_share_.note_served(edge, events); }

  // Call every few milliseconds. An edge that has not waited lately then stops competing for room.
  void forget_quiet_edges();

  // Wakes as many senders, from the front, as can get some of `room`.
  void wake(Amount room);
  void wake_all();

  [[nodiscard]] bool empty() const { return tickets_.empty(); }
  [[nodiscard]] bool has_sleepers() const { return sleepers_.load() > 0; }

 private:
  void wake(Ticket& ticket);

  const std::int64_t capacity_;
  FairShare fair_share_;
  std::vector<Ticket*> tickets_;
  std::atomic<int> sleepers_{0};  // Queued tickets that have not been woken.
};

}  // namespace seda::scheduler
