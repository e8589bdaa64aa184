#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>

#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/queue/backlog.hpp"
#include "seda/scheduler/queue/dispatch.hpp"
#include "seda/scheduler/queue/intake.hpp"
#include "seda/scheduler/queue/queue_options.hpp"

namespace seda::scheduler {

// A bounded queue that moves events in runs. Thread-safe.
//
//   Outbox ─┐                               ┌─> Claim
//   Outbox ─┼─> Intake ─> RunFifo ─> Backlog┼─> Claim
//   Outbox ─┘                               └─> Claim
//
// Senders share one lock and workers another, each taken once per run. Per event, both sides touch
// only their own outbox or claim.
class Queue {
 public:
  struct Setup {
    QueueOptions options;
    EventLayout layout;
    int edges = 1;                  // The queue can finish once each has called close_edge().
    bool limits_admission = false;  // If so, no sender may reserve room for later events.
    Backlog::Setup backlog{};
    Intake::Rejecter rejecter{};  // Needed for WhenFull::reject.
  };

  struct Status {
    std::uint64_t received = 0;
    std::uint64_t refused = 0;
    std::uint64_t postponements = 0;
    Tally tally;
    Tally turned_away;  // The part of `tally` that never got into the queue.
    Amount waiting;
    std::int64_t in_flight = 0;
    Duration oldest_claim{};
    bool senders_waiting = false;
  };

  // Holds or releases one pause. A pause of `claims` keeps workers from claiming events, and a
  // pause of `finishing` makes finish() return false. Not thread-safe.
  class PauseToken {
   public:
    enum class To : std::uint8_t { claims, finishing };

    PauseToken(Queue& queue, To what) : queue_{queue}, what_{what} {}
    void set(bool paused);

   private:
    Queue& queue_;
    To what_;
    bool paused_ = false;
  };

  explicit Queue(Setup setup);

  // For senders.
  Intake& intake() { return intake_; }
  void close_edge();
  [[nodiscard]] bool closed() const { return open_edges_.load() == 0; }

  // For workers. Each of the three ends the worker's previous claim.
  bool claim(Claim& claim, std::int64_t most = std::numeric_limits<std::int64_t>::max());
  bool claim_despite_pauses(Claim& claim);  // Also ends every postponement.
  void end_claim(Claim& claim);

  [[nodiscard]] bool has_claimable() const { return backlog_.claimable() > 0; }

  // How many events wait for a worker, and not for a retry, a key or the rest of their batch.
  [[nodiscard]] std::int64_t overdue() const {
    return batch_due() != never && !has_claimable()
               ? 0
               : std::max<std::int64_t>(backlog_.unclaimed(), 0);
  }

  // Whether some events wait for a key or a retry, and no event can be claimed.
  [[nodiscard]] bool all_are_delayed() const { return backlog_.has_delayed() && !has_claimable(); }
  [[nodiscard]] bool has_waiting() const {
    return backlog_.unclaimed() > 0 || backlog_.has_delayed();
  }
  [[nodiscard]] std::optional<std::int64_t> oldest_returned() { return backlog_.oldest_returned(); }

  [[nodiscard]] Amount occupancy() const { return backlog_.occupancy(); }

  void end_postponements() { backlog_.resume(never); }

  // See Backlog.
  [[nodiscard]] TimePoint batch_due() const { return backlog_.batch_due(); }
  void release_due_batch();
  void stop_filling_batches();
  void begin_deferring() { backlog_.begin_deferring(); }
  [[nodiscard]] TimePoint waiting_since() { return backlog_.waiting_since(); }

  // Spends up to a few milliseconds deferring the oldest waiting events. No worker is involved, so
  // no rate limit or breaker delays them. True if any was deferred. See Backlog::defer_oldest.
  bool defer_waiting();

  // Frees the keys of a thread that was stuck and has returned.
  void unpin(const Claim::Pin& pin);

  // While set, events behind a stuck event with their key are claimed, and fail with KeyIsStuck.
  void set_given_up(bool given_up);

  // Returns once no event is waiting or claimed. False if the deadline came first.
  bool wait_until_idle(TimePoint deadline);

  // Tells the queue what handling a run cost, so that it can size the next.
  void observe(std::int64_t events, Duration cost) { dispatch_.sizer().observe(events, cost); }
  Costs take_costs() { return backlog_.take_costs(); }

  // Whether events take so long that their output should not wait for the end of the run.
  [[nodiscard]] bool slow() { return batched_ || run_size() == 1; }
  [[nodiscard]] std::int64_t run_size() { return dispatch_.sizer().size(); }

  // True for exactly one caller, once every edge is closed and every event has ended.
  bool finish();

  // Waits briefly for work without sleeping. True if there is an event to claim. See linger().
  bool linger_for_work(std::int64_t handled);

  // Counts a worker as asleep, without leaving any event unattended. See Parking::enlist.
  void park(Wakeup& wakeup);
  void depart();  // Like park(), for a worker that will not come back.
  Parking& parking() { return dispatch_.parking(); }

  // Lets this many workers run at once.
  void set_worker_limit(std::int64_t limit);
  void set_hedged(bool hedged) { dispatch_.set_hedged(hedged); }

  // Collects events from stalled senders, takes them back from stalled workers, and ends the
  // postponements that are due. Call every few milliseconds while any sender or worker is awake, or
  // any event waits.
  void free_stalled_events(TimePoint now);

  // The steps of a stop that has run out of time.
  // 1. No handler begins another event.
  void freeze();
  // 2. Any number of times: up to `most` waiting events end in `outcome` and go to `receiver`.
  //    Each sweep ends after a few milliseconds, so that its caller can keep a deadline.
  void sweep(Outcome outcome, std::int64_t most, const std::function<void(Run)>& receiver);
  // 3. All other events count as abandoned, even those inside a handler or sent later.
  void write_off();
  // 4. The events that were still waiting are destroyed, which takes long if there are many.
  [[nodiscard]] std::int64_t written_off() { return backlog_.written_off(); }
  void discard_written_off();

  [[nodiscard]] Status status();
  [[nodiscard]] Backlog::Times times() { return backlog_.times(); }
  [[nodiscard]] const EventLayout& layout() const { return layout_; }
  [[nodiscard]] const QueueOptions& options() const { return options_; }
  [[nodiscard]] bool lends_room() const { return lends_room_; }

 private:
  bool claim(Claim& claim, Backlog::ClaimRequest wanted);
  std::int64_t claim_size();
  void hand_over();
  void note_idle();

  const QueueOptions options_;
  const EventLayout layout_;
  const bool selective_;   // The selector goes by keys or ranks.
  const bool lends_room_;  // The queue's only sender may reserve all the room at once.
  const bool batched_;
  const std::int64_t batch_size_;
  const std::int64_t longest_run_;
  std::atomic<int> open_edges_;
  std::mutex sweeping_;  // Keeps finish() waiting until swept events reach their receiver.

  std::atomic<int> idle_waiters_{0};
  std::mutex idle_mutex_;
  Condition idle_;

  Backlog backlog_;
  Dispatch dispatch_;
  Intake intake_;
};

}  // namespace seda::scheduler
