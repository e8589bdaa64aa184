#pragma once

#include <atomic>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/pool/linger.hpp"
#include "seda/scheduler/queue/amount.hpp"
#include "seda/scheduler/queue/fair_share.hpp"

namespace seda::scheduler {

// A sender's place in the line for room.
class Ticket {
 public:
  // Returns false if the deadline came first. The room may be gone again: try, and wait again.
  // `run_size` is how many events the queue's workers take at once.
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
  bool in_line_ = false;
  bool called_ = false;
  Wakeup wakeup_;
};

// The senders that wait for room in a queue, in order of arrival. The room that they want is set
// aside from later senders, so a flood cannot starve a trickle. An edge that has got less than
// another goes ahead of it.
// The caller's lock guards everything but has_sleepers().
class WaitQueue {
 public:
  explicit WaitQueue(std::int64_t capacity) : capacity_{capacity}, fair_share_{capacity} {}

  // Joins the line, or keeps its place there, and prepares to wait.
  void join(Ticket& ticket, const Edge& edge, Amount wanted);

  // False if the ticket was not in the line.
  bool leave(Ticket& ticket);

  // The room that a sender must leave to others. All of them are before one that is not in line.
  [[nodiscard]] Amount set_aside(const Edge& edge, const Ticket* ticket, bool queue_is_empty) const;
  [[nodiscard]] Amount wanted_by_others(const Ticket* ticket) const;

  void note_served(const Edge& edge, std::int64_t events) { fair_share_.note_served(edge, events); }

  // To be called every few milliseconds.
  void forget_quiet_edges();

  // Wakes as many senders, from the front, as can get some of `room`.
  void call(Amount room);
  void call_all();

  [[nodiscard]] bool empty() const { return tickets_.empty(); }
  [[nodiscard]] bool has_sleepers() const { return sleepers_.load() > 0; }

 private:
  void call(Ticket& ticket);

  const std::int64_t capacity_;
  FairShare fair_share_;
  std::vector<Ticket*> tickets_;
  std::atomic<int> sleepers_{0};
};

}  // namespace seda::scheduler
