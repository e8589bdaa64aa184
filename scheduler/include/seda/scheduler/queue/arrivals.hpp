#pragma once

#include <atomic>
#include <cstdint>
#include <deque>

#include "seda/scheduler/queue/run_fifo.hpp"

namespace seda::scheduler {

// The accepted events that no worker has looked at yet, oldest first. One thread may push while
// another takes. Any thread may call entered() and entered_bytes().
class Arrivals {
 public:
  void push(Run run);

  // The oldest run, after merging it with its neighbours until it has `most` events, where they
  // allow that. Null if there is no run.
  const Run* peek(std::int64_t most);

  // Removes up to `most` of the oldest events, and gives them the next sequence numbers.
  Run take(std::int64_t most);

  // Like take(), but uses up no sequence numbers, so an ordered stage will not wait for the events.
  Run discard(std::int64_t most);

  [[nodiscard]] std::int64_t entered() const { return entered_events_.load(); }
  [[nodiscard]] std::int64_t entered_bytes() const { return entered_bytes_.load(); }
  [[nodiscard]] std::int64_t taken() const { return taken_; }
  [[nodiscard]] std::int64_t next_sequence() const { return sequence_; }

 private:
  bool pull();

  RunFifo fifo_;

  // Written by the thread that pushes.
  alignas(64) std::atomic<std::int64_t> entered_events_{0};
  std::atomic<std::int64_t> entered_bytes_{0};

  // Used only by the thread that takes.
  alignas(64) std::deque<Run> front_;  // Popped from the FIFO, but not yet taken.
  std::int64_t pulled_ = 0;
  std::int64_t taken_ = 0;
  std::int64_t sequence_ = 0;
};

// Splits up to `most` events off the first of `runs`.
Run take_first(std::deque<Run>& runs, std::int64_t most);

}  // namespace seda::scheduler
