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

// The handling times of the events of some runs, in seconds. A run's events count as equal.
struct Costs {
  double events = 0;
  double sum = 0;
  double squares = 0;
  double runs = 0;
};

// The workers' end of a queue: the accepted events, the claims on them, and how they ended.
// Thread-safe, except that the caller keeps pushes from overlapping. Pushes take no lock here.
//
// Every event that entered is in exactly one place: the arrivals, the selector, a claim, the
// postponed, or the tally.
class Backlog {
 public:
  // Claims begin all their events at once.
  struct Batching {
    std::optional<Amount> full{};  // Without it, a batch is whatever is waiting.
    Duration wait{};               // The longest that an event waits for its batch to fill.
  };

  struct Setup {
    std::unique_ptr<Selector> selector = in_order();
    std::optional<Batching> batching{};
    bool in_turn = false;                 // Nothing is claimed while an event is postponed.
    const RunningClock* clock = nullptr;  // With one, pauses are not counted as time in a handler.
  };

  struct Progress {
    Tally tally;
    std::int64_t in_flight = 0;  // Events inside a handler.
    Duration oldest_claim{};     // The longest that a run has now been in a handler.
    std::uint64_t postponements = 0;
  };

  struct Times {
    Distribution wait;  // From being accepted to being claimed.
    Duration wait_p50{};
    Duration wait_p99{};
    Distribution
        service;  // The events of a run count as equal, and each takes all of a batch's time.
  };

  struct Wish {
    std::int64_t most = 1;
    bool hurried = false;  // It does not wait for a batch to fill.
    bool despite_pauses = false;
  };

  explicit Backlog(Setup setup)
      : batching_{setup.batching},
        in_turn_{setup.in_turn},
        clock_{setup.clock},
        selector_{std::move(setup.selector)} {}

  void push(Run run) { arrivals_.push(std::move(run)); }

  // Ends the worker's previous claim, if any, and makes another.
  bool claim(Claim& claim, Wish wish);
  void end_claim(Claim& claim);

  // Claims are refused while there are more bars than none.
  void add_pauses(int change) { pauses_ += change; }

  // Puts the postponed events that are due back at the front.
  void resume(TimePoint now);

  // Learns how far workers have come in their runs, which frees the room of the events begun.
  void update_progress();

  // Returns to the front every event that has not begun and was claimed by `cutoff`.
  // True if any claim is that old.
  bool take_back(TimePoint cutoff);

  // When the batch that is filling must go, or `never`. At that time, someone must call
  // release_due_batch().
  [[nodiscard]] TimePoint batch_due() const { return batch_due_.load(); }
  void release_due_batch() { batch_due_ = never; }

  // From now on, no batch waits to fill.
  void stop_filling_batches();

  // From now on, claims say that they defer, and evict() defers the events that it would abandon.
  // Claims are marked as they are made, so an ordered stage defers nothing before what it handles.
  void begin_deferring();

  // When the oldest waiting event was accepted, or `never`. A postponed one counts as very old.
  [[nodiscard]] TimePoint waiting_since();

  // See Selector.
  void add_stuck(std::span<const Tag> keys, int change);
  void set_given_up(bool given_up);

  // The sequence of the oldest waiting event that was claimed before.
  [[nodiscard]] std::optional<std::int64_t> oldest_returned();

  // Removes up to `most` of the oldest waiting events, and counts them as ending in `outcome`.
  // They get their place in the sequence, as if they had been claimed.
  Run evict(std::int64_t most, Outcome outcome);

  // The same, but spares those for which an ordered stage may be waiting.
  Run drop_oldest(std::int64_t most);

  // As drop_oldest(), but defers the events, up to the first that cannot be. Empty before
  // begin_deferring().
  Run defer_oldest(std::int64_t most);

  // Refuses all further claims.
  void freeze();

  // Counts every event as abandoned, whatever becomes of those inside handlers. The waiting ones
  // stay until take_written_off(), since destroying millions takes long. After take_back().
  void write_off();
  [[nodiscard]] std::int64_t written_off();
  Run take_written_off();  // Empty once there are no more.

  [[nodiscard]] std::int64_t entered() const { return arrivals_.entered(); }

  // The events that wait for nothing but a worker. Those of one key count as one.
  [[nodiscard]] std::int64_t unclaimed() const { return entered() - unavailable_.load(); }

  // The same, but none while a claim would be refused.
  [[nodiscard]] std::int64_t claimable() const;

  [[nodiscard]] bool may_hold_unbegun() const { return unavailable_.load() != left_events_.load(); }

  // Whether an event waits for its next attempt, or for its key.
  [[nodiscard]] bool has_delayed() const { return has_delayed_.load(); }

  // The events not known to have begun. Never too low.
  [[nodiscard]] Amount occupancy() const;

  // No event is waiting and no worker holds a claim.
  [[nodiscard]] bool drained();

  [[nodiscard]] Progress progress();

  // Those of the claims that have ended since the last call.
  Costs take_costs();

  [[nodiscard]] Times times();

 private:
  friend class Claim;

  // Holds the lock, and at its end brings up to date what is read without it.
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
  [[nodiscard]] bool has_shelved() const {
    return !selector_->keeps_sequence() && selector_->size() > 0;
  }
  [[nodiscard]] bool defers(const Run& run) const;
  bool batch_must_fill();
  Run select(Claim& claim, const Selector::Request& request);
  void open(Claim& claim, Run run);
  void gather(Claim& claim, std::int64_t most);
  Run take_oldest(std::int64_t most);
  Run take_oldest_unawaited(std::int64_t most);
  Run count_out(Run run, Outcome outcome);
  void cut(Claim& claim);
  void free_finished_keys(Claim& claim);
  void update_progress(Claim& claim);
  void own(Claim& claim, std::int64_t count);
  void end(Claim& claim);
  void vacate(Amount amount);

  const std::optional<Batching> batching_;
  const bool in_turn_;
  const RunningClock* const clock_;
  const bool fenced_ = fences_available();
  Arrivals arrivals_;

  // Written under the lock and read without it.
  alignas(64) std::atomic<std::int64_t> unavailable_{0};  // Of all that entered.
  std::atomic<std::int64_t> left_events_{0};
  std::atomic<std::int64_t> left_bytes_{0};
  std::atomic<TimePoint> batch_due_{never};
  std::atomic<bool> frozen_{false};
  std::atomic<bool> has_delayed_{false};
  std::atomic<bool> blocked_{false};  // By the selector, or by a postponed event.
  std::atomic<int> pauses_{0};

  alignas(64) std::mutex mutex_;
  const std::unique_ptr<Selector> selector_;
  std::multimap<TimePoint, Postponed> postponed_;
  std::uint64_t postponements_ = 0;
  bool hurried_ = false;
  std::optional<std::int64_t> deferring_from_;  // The next place in the sequence when that began.
  std::int64_t written_off_ = 0;  // Events that have been counted out, but are still here.
  std::vector<Claim*> claims_;
  Tally tally_;
  Costs costs_;
  DurationHistogram waits_;
  DurationHistogram services_;
};

}  // namespace seda::scheduler
