#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "seda/scheduler/claim.hpp"
#include "seda/scheduler/duration_histogram.hpp"
#include "seda/scheduler/run_fifo.hpp"
#include "seda/scheduler/tally.hpp"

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
// Every event that entered is in exactly one place: unclaimed, in a claim, postponed, or in the
// tally.
class Backlog {
 public:
  struct Progress {
    Tally tally;
    std::int64_t in_flight = 0;  // Events inside a handler.
    Duration oldest_claim{};     // The longest that a run has now been in a handler.
    std::uint64_t postponements = 0;
  };

  // With `in_turn`, nothing is claimed while an event is postponed.
  explicit Backlog(bool in_turn) : in_turn_{in_turn} {}

  void push(Run run);

  struct Wish {
    std::int64_t most;
    bool whole;  // All the events begin at once.
    bool past_bars = false;
  };

  // Ends the worker's previous claim, if any, and makes another.
  bool claim(Claim& claim, Wish wish);
  void end_claim(Claim& claim);

  // Claims are refused while there are more bars than none.
  void add_bars(int change) { bars_ += change; }

  // Puts the postponed events that are due back at the front.
  void resume(TimePoint now);

  // Learns how far workers have come in their runs, which frees the room of the events begun.
  void settle();

  // Returns to the front every event that has not begun and was claimed by `cutoff`.
  // True if any claim is that old.
  bool take_back(TimePoint cutoff);

  // The sequence of the oldest waiting event that was claimed before.
  [[nodiscard]] std::optional<std::int64_t> oldest_returned();

  // Removes up to `most` of the oldest unclaimed events, and counts them as ending in `outcome`.
  // They get their place in the sequence, as if they had been claimed.
  Run evict(std::int64_t most, Outcome outcome);

  // The same, but spares those that were claimed before: an ordered stage is waiting for them.
  Run drop_oldest(std::int64_t most);

  // Refuses all further claims.
  void freeze();

  // Counts the events inside handlers as abandoned, whatever becomes of them. After take_back().
  void write_off();

  [[nodiscard]] std::int64_t entered() const { return entered_events_.load(); }
  [[nodiscard]] std::int64_t unclaimed() const { return entered() - claimed_.load(); }
  [[nodiscard]] bool may_hold_unbegun() const { return claimed_.load() != left_events_.load(); }
  [[nodiscard]] bool refuses_claims() const { return frozen_.load() || bars_.load() > 0; }
  [[nodiscard]] bool has_postponed() const { return has_postponed_.load(); }

  // The events not known to have begun. Never too low.
  [[nodiscard]] Amount occupancy() const;

  // No event is waiting and no worker holds a claim.
  [[nodiscard]] bool drained();

  [[nodiscard]] Progress progress();

  // Those of the claims that have ended since the last call.
  Costs take_costs();

  // How long events waited between being accepted and being claimed.
  [[nodiscard]] Duration wait_quantile(double fraction);

 private:
  friend class Claim;

  bool pull();
  Run take_in_sequence(std::int64_t most);
  Run take_new(std::int64_t most);
  Run take_first(std::deque<Run>& runs, std::int64_t most);
  Run count_out(Run run, Outcome outcome);
  void give_back(Run run);
  void cut(Claim& claim);
  void note_postponed();
  void settle(Claim& claim);
  void own(Claim& claim, std::int64_t count);
  void end(Claim& claim);
  void vacate(Amount amount);

  RunFifo fifo_;
  const bool in_turn_;
  const bool fenced_ = fences_available();

  // Written by the pusher.
  alignas(64) std::atomic<std::int64_t> entered_events_{0};
  std::atomic<std::int64_t> entered_bytes_{0};

  // Written under the lock and read without it.
  alignas(64) std::atomic<std::int64_t> claimed_{0};
  std::atomic<std::int64_t> left_events_{0};
  std::atomic<std::int64_t> left_bytes_{0};
  std::atomic<bool> frozen_{false};
  std::atomic<bool> has_postponed_{false};
  std::atomic<int> bars_{0};

  std::mutex mutex_;
  std::deque<Run> front_;      // Out of the FIFO but unclaimed, oldest first.
  std::int64_t pulled_ = 0;    // Events that have come out of the FIFO.
  std::int64_t sequence_ = 0;  // Of the next event to be claimed for the first time.
  std::deque<Run> returned_;   // Claimed before, and so ahead of `front_`. Oldest first.
  std::multimap<TimePoint, Run> postponed_;  // They take up room, but count as claimed.
  std::uint64_t postponements_ = 0;
  std::vector<Claim*> claims_;
  Tally tally_;
  Costs costs_;
  DurationHistogram waits_;
};

}  // namespace seda::scheduler
