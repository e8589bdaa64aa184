#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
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
// Every event that entered is in exactly one place: unclaimed, in a claim, or in the tally.
class Backlog {
 public:
  struct Progress {
    Tally tally;
    std::int64_t in_flight = 0;  // Events inside a handler.
    Duration oldest_claim{};     // The age of the oldest run that is still in a worker's hands.
  };

  void push(Run run);

  // Ends the worker's previous claim, if any, and claims up to `most` events. With `whole`, all of
  // them begin at once. A `most` of 0 only ends the previous claim.
  bool claim(Claim& claim, std::int64_t most, bool whole);

  // Learns how far workers have come in their runs, which frees the room of the events begun.
  void settle();

  // Returns to the front every event that has not begun and was claimed by `cutoff`.
  // True if any claim is that old.
  bool take_back(TimePoint cutoff);

  [[nodiscard]] bool holds_returned_runs();

  // Removes up to `most` of the oldest unclaimed events, and counts them as ending in `outcome`.
  Run evict(std::int64_t most, Outcome outcome);

  // Refuses all further claims.
  void freeze();

  // Counts the events inside handlers as abandoned, whatever becomes of them. After take_back().
  void write_off();

  [[nodiscard]] std::int64_t entered() const { return entered_events_.load(); }
  [[nodiscard]] std::int64_t unclaimed() const { return entered() - claimed_.load(); }
  [[nodiscard]] bool may_hold_unbegun() const { return claimed_.load() != left_events_.load(); }
  [[nodiscard]] bool frozen() const { return frozen_.load(); }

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
  Run take_oldest(std::int64_t most);
  void settle(Claim& claim);
  void own(Claim& claim, std::int64_t count);
  void end(Claim& claim);
  void vacate(Amount amount);

  RunFifo fifo_;
  const bool fenced_ = fences_available();

  // Written by the pusher.
  alignas(64) std::atomic<std::int64_t> entered_events_{0};
  std::atomic<std::int64_t> entered_bytes_{0};

  // Written under the lock and read without it.
  alignas(64) std::atomic<std::int64_t> claimed_{0};
  std::atomic<std::int64_t> left_events_{0};
  std::atomic<std::int64_t> left_bytes_{0};
  std::atomic<bool> frozen_{false};

  std::mutex mutex_;
  std::deque<Run> front_;      // Out of the FIFO but unclaimed, oldest first.
  std::int64_t pulled_ = 0;    // Events that have come out of the FIFO.
  std::int64_t sequence_ = 0;  // Of the next event to be claimed for the first time.
  std::size_t returned_ = 0;   // The first runs of `front_` that were claimed before.
  std::vector<Claim*> claims_;
  Tally tally_;
  Costs costs_;
  DurationHistogram waits_;
};

}  // namespace seda::scheduler
