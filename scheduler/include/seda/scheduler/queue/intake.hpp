#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "seda/scheduler/os/fence.hpp"
#include "seda/scheduler/queue/backlog.hpp"
#include "seda/scheduler/queue/dispatch.hpp"
#include "seda/scheduler/queue/outbox.hpp"
#include "seda/scheduler/queue/queue_options.hpp"
#include "seda/scheduler/queue/wait_queue.hpp"

namespace seda::scheduler {

Amount capacity_of(const QueueOptions& options);

// The senders' end of a queue: moves events from outboxes into the backlog, keeps the capacity
// exact, and applies `when_full`. Thread-safe. Its lock is taken before the backlog's.
//
// Only an outbox's owner ever waits for room or applies `when_full`. Any other thread that collects
// from the outbox moves only the events that fit.
class Intake {
 public:
  // Receives rejected events, on the sender's thread and under no lock.
  using Rejecter = std::function<void(Run)>;

  struct Counts {
    std::uint64_t received = 0;
    Tally turned_away;          // Received, but never in the backlog.
    std::uint64_t refused = 0;  // Sends that were told "full", and so not received.
    bool senders_waiting = false;
  };

  Intake(const QueueOptions& options, Backlog& backlog, Dispatch& dispatch, Rejecter rejecter);

  // The most that an outbox gathers, and therefore the size of the largest run.
  static Amount run_limit(const QueueOptions& options);
  [[nodiscard]] Amount run_limit() const { return run_limit_; }

  // Reserves room for an event of `bytes`, so that the event will be accepted without waiting, and
  // ends the outbox's earlier reservation. Returns the room reserved, which is all the spare room
  // if the outbox is the queue's `only` one. If the queue is full, returns nothing, and puts
  // `ticket` (unless null) in the wait queue.
  std::optional<Amount> reserve(Outbox& outbox, std::int64_t bytes, bool only, Ticket* ticket);
  void end_reservation(Outbox& outbox);
  void leave_wait_queue(Ticket& ticket);
  void count_refusal() { refused_.fetch_add(1, std::memory_order_relaxed); }

  // Makes the queue full at this many events, if that is below its capacity.
  void set_admission_limit(std::int64_t events) {
    const std::scoped_lock lock{mutex_};
    withheld_.store(std::max<std::int64_t>(capacity_.events - events, 0),
                    std::memory_order_relaxed);
  }

  [[nodiscard]] bool limits_admission() const {
    return withheld_.load(std::memory_order_relaxed) > 0;
  }

  // Admits the events that have gathered in outboxes while the workers were busy.
  void collect_gathered();

  // Like collect_gathered(), and makes each sender publish its next event at once. The caller must
  // already have stopped counting as awake: see Parking::enlist.
  void end_gathering();

  // Admits the events that fit from every outbox, and wakes the senders for which there is room.
  void collect_all();

  // Wakes waiting senders once half of the queue is free, so that each wake-up moves many events.
  void offer_room();

  // Wakes every waiting sender, so that each checks whether it should still wait.
  void wake_senders();

  // From now on, events are counted as abandoned and destroyed, including any now in an outbox.
  void shut();

  // Shuts the intake if no event is left in an outbox, in the backlog or in a claim. True if this
  // call shut it.
  bool shut_if_drained();

  // Whether the intake is shut, or no event is left in an outbox, in the backlog or in a claim.
  [[nodiscard]] bool drained();

  [[nodiscard]] bool has_sleepers() const { return wait_queue_.has_sleepers(); }
  [[nodiscard]] Counts counts();

 private:
  friend class Outbox;
  using Lock = std::unique_lock<std::mutex>;

  // For an outbox's owner.
  void attach(Outbox& outbox);
  void detach(Outbox& outbox);
  void publish(Outbox& outbox, bool more_to_come);
  void collect(Outbox& outbox);

  // Under the lock.
  static void seal(Outbox& outbox);
  void admit(Outbox& outbox, Amount set_aside);
  void admit_all();
  void admit_gathered();
  void admit_waiting(Outbox& outbox, Lock& lock);
  void admit_evicting(Outbox& outbox, std::vector<Run>& evicted);
  std::vector<Run> place(Outbox& outbox, Lock& lock);
  std::vector<Run> turn_away(Outbox& outbox, Outcome outcome);
  void set_gather_limit(Outbox& outbox, bool workers_busy);
  void set_gathering(Outbox& outbox, bool gathering);
  void release_reservation(Outbox& outbox);
  [[nodiscard]] Amount room() const;
  [[nodiscard]] Amount room_for_others(const Outbox& outbox, const Ticket* ticket = nullptr) const;
  [[nodiscard]] std::int64_t count_fitting(const Run& run, Amount set_aside);
  [[nodiscard]] bool is_whole_capacity(Amount free) const;
  [[nodiscard]] Amount room_for(Amount wanted, Amount set_aside);

  const Amount capacity_;
  const Amount run_limit_;
  const WhenFull when_full_;
  Backlog& backlog_;
  Dispatch& dispatch_;
  const Rejecter rejecter_;
  const bool may_gather_ = fences_available();
  std::atomic<int> non_prompt_{0};  // How many have a pace other than `prompt`.
  std::atomic<std::uint64_t> refused_{0};
  std::atomic<std::int64_t> withheld_{0};  // The capacity above the admission limit, in events.

  alignas(64) std::mutex mutex_;
  std::vector<Outbox*> outboxes_;
  std::vector<Outbox*> gathering_;
  bool may_have_pending_ = false;  // An outbox may hold events that did not fit.
  WaitQueue wait_queue_{capacity_.events};
  Amount reserved_;
  Tally turned_away_;
  bool shut_ = false;
};

}  // namespace seda::scheduler
