#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "seda/scheduler/queue/claim.hpp"
#include "seda/scheduler/queue/tally.hpp"
#include "seda/scheduler/select/selector.hpp"
#include "seda/scheduler/time/duration_histogram.hpp"

namespace seda::scheduler {

// Sums over the handling times of events, in seconds. The events of a run count as equally long.
struct Costs {
  double events = 0;
  double sum = 0;
  double squares = 0;
  double runs = 0;
};

// The workers' end of a queue: the accepted events, the claims on them, and how they ended.
// Thread-safe, except that push() takes no lock, so its callers must not overlap.
//
// Every event that has entered is in exactly one place: the arrivals, the selector, a claim, the
// postponed events, or the tally.
class Backlog {
 public:
  // With batching, each claim is a batch, and all its events begin at once.
  struct Batching {
    std::optional<Amount> full{};  // The size of a full batch. If unset, no batch waits to fill.
    Duration wait{};               // The longest that an event waits for its batch to fill.
  };

  struct Setup {
    std::unique_ptr<Selector> selector = in_order();
    std::optional<Batching> batching{};
    bool in_turn = false;                 // One worker: no claim while an event is postponed.
    const RunningClock* clock = nullptr;  // If set, a pause of the process is not handler time.
  };

  struct Progress {
    Tally tally;
    std::int64_t in_flight = 0;  // Events inside a handler.
    Duration oldest_claim{};     // The longest time that any open claim has been in a handler.
    std::uint64_t postponements = 0;
  };

  struct Times {
    Distribution wait;  // From being accepted to being claimed.
    Duration wait_p50{};
    Duration wait_p99{};
    // The events of a run share its time equally. Each event of a batch takes the whole time.
    Distribution service;
  };

  struct ClaimRequest {
    std::int64_t most = 1;
    bool skip_batch_wait = false;  // Do not wait for a batch to fill.
    bool despite_pauses = false;
  };

  explicit Backlog(Setup setup)
      : batching_{setup.batching},
        in_turn_{setup.in_turn},
        clock_{setup.clock},
        selector_{std::move(setup.selector)} {}

  void push(Run run) { arrivals_.push(std::move(run)); }

  // Ends the worker's previous claim, if any, and makes a new one. False if there is nothing that
  // the worker may claim.
  bool claim(Claim& claim, ClaimRequest wanted);
  void end_claim(Claim& claim);

  // Adds or removes pauses. While any is held, only a claim made `despite_pauses` succeeds.
  void add_pauses(int change) { pauses_ += change; }

  // Puts the postponed events that are due back at the front of the queue.
  void resume(TimePoint now);

  // Reads how far each worker has come in its run, and frees the room of events that have begun.
  void update_progress();

  // Takes the events that have not begun out of every claim made by `cutoff`, and puts them back at
  // the front of the queue. True if any claim is that old.
  bool take_back(TimePoint cutoff);

  // When the batch that is filling must be handed out, or `never`. At that time, some thread must
  // call release_due_batch().
  [[nodiscard]] TimePoint batch_due() const { return batch_due_.load(); }
  void release_due_batch() { batch_due_ = never; }

  // From now on, no batch waits to fill.
  void stop_filling_batches();

  // From now on, new claims are marked (see Claim::defers), and evict() defers events instead of
  // abandoning them where it can. Claims are marked in the order in which they are made, so an
  // ordered stage never defers an event that is older than one it handles.
  void begin_deferring();

  // When the oldest waiting event was accepted, or `never`. A postponed event counts as very old.
  [[nodiscard]] TimePoint waiting_since();

  // See Selector.
  void add_stuck(std::span<const Tag> keys, int change);
  void set_given_up(bool given_up);

  // The sequence number of the oldest event that the selector keeps. In a first-in, first-out
  // queue, that event was claimed before and has come back.
  [[nodiscard]] std::optional<std::int64_t> oldest_returned();

  // Removes up to `most` of the oldest waiting events, and counts them as ending in `outcome`. The
  // events get sequence numbers, as if they had been claimed.
  Run evict(std::int64_t most, Outcome outcome);

  // Like evict(), but drops the events, and skips any for which an ordered stage may be waiting.
  Run drop_oldest(std::int64_t most);

  // Like drop_oldest(), but defers the events, and stops at the first that cannot be deferred.
  // Returns an empty run before begin_deferring().
  Run defer_oldest(std::int64_t most);

  // Refuses all further claims.
  void freeze();

  // Counts every remaining event as abandoned, even one that a handler goes on to finish. Waiting
  // events stay here until take_written_off(), since destroying millions takes long. Call
  // take_back() first.
  void write_off();
  [[nodiscard]] std::int64_t written_off();
  Run take_written_off();  // Empty once there are no more.

  [[nodiscard]] std::int64_t entered() const { return arrivals_.entered(); }

  // How many events wait only for a worker. Events that are held back under one key count as one.
  [[nodiscard]] std::int64_t unclaimed() const { return entered() - unavailable_.load(); }

  // Like unclaimed(), but 0 while a claim would be refused.
  [[nodiscard]] std::int64_t claimable() const;

  // False if every claimed event is known to have begun.
  [[nodiscard]] bool may_hold_unbegun() const { return unavailable_.load() != left_events_.load(); }

  // Whether an event waits for its next attempt, or for its key.
  [[nodiscard]] bool has_delayed() const { return has_delayed_.load(); }

  // The events that take up room: all that are not known to have begun. Never too low.
  [[nodiscard]] Amount occupancy() const;

  // Whether no event is waiting and no worker holds a claim.
  [[nodiscard]] bool drained();

  [[nodiscard]] Progress progress();

  // The costs of the claims that have ended since the last call.
  Costs take_costs();

  [[nodiscard]] Times times();

 private:
  friend class Claim;

  // Holds the lock for a scope, and at its end updates the atomics that are read without the lock.
  class Change {
   public:
    explicit Change(Backlog& backlog) : backlog_{backlog}, lock_{backlog.mutex_} {}
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() { backlog_.publish(); }

   private:
    Backlog& backlog_;
    std::lock_guard<std::mutex> lock_;
  };

  struct Postponed {
    Run event;
    Tag tag;
  };

  void publish();
  [[nodiscard]] bool is_full_batch(std::int64_t events) const;
  [[nodiscard]] bool has_returned() const {
    return selector_->keeps_sequence() && selector_->size() > 0;
  }
  [[nodiscard]] bool has_passed_over() const {
    return !selector_->keeps_sequence() && selector_->size() > 0;
  }
  [[nodiscard]] bool defers(const Run& run) const;
  bool batch_must_fill();
  Run select(Claim& claim, const Selector::Request& request);
  void open(Claim& claim, Run run);
  void fill_batch(Claim& claim, std::int64_t most);
  Run take_oldest(std::int64_t most);
  Run take_oldest_unawaited(std::int64_t most);
  Run count_removed(Run run, Outcome outcome);
  void cut(Claim& claim);
  void free_finished_keys(Claim& claim);
  void update_progress(Claim& claim);
  void own(Claim& claim, std::int64_t count);
  void end(Claim& claim);
  void free_room(Amount amount);

  const std::optional<Batching> batching_;
  const bool in_turn_;
  const RunningClock* const clock_;
  const bool fenced_ = fences_available();
  Arrivals arrivals_;

  // Written under the lock and read without it.
  alignas(64) std::atomic<std::int64_t> unavailable_{0};  // entered() minus unclaimed().
  std::atomic<std::int64_t> left_events_{0};              // The events that no longer take up room.
  std::atomic<std::int64_t> left_bytes_{0};
  std::atomic<TimePoint> batch_due_{never};
  std::atomic<bool> frozen_{false};
  std::atomic<bool> has_delayed_{false};
  std::atomic<bool> blocked_{false};  // The selector or a postponed event blocks all claims.
  std::atomic<int> pauses_{0};

  alignas(64) std::mutex mutex_;
  const std::unique_ptr<Selector> selector_;
  std::multimap<TimePoint, Postponed> postponed_;
  std::uint64_t postponements_ = 0;
  bool skip_batch_wait_ = false;
  std::optional<std::int64_t> deferring_from_;  // The next sequence number when deferring began.
  std::int64_t written_off_ = 0;  // Events that are in the tally, but not yet destroyed.
  std::vector<Claim*> claims_;
  Tally tally_;
  Costs costs_;
  DurationHistogram waits_;
  DurationHistogram services_;
};

}  // namespace seda::scheduler
