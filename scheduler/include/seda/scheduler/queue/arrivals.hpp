#pragma once

#include <atomic>
#include <cstdint>
#include <deque>

#include "seda/scheduler/queue/run_fifo.hpp"

namespace seda::scheduler {

// The accepted events that no worker has looked at, oldest first. One thread may push while another
// takes, and any may ask what has entered.
class Arrivals {
 public:
  void push(Run run);

  // The oldest run, made as long as `most` if the events allow. Null if there is none.
  const Run* peek(std::int64_t most);

  // Gives the events their place in the sequence.
  Run take(std::int64_t most);

  // They get no place, so nothing will wait for them.
  Run discard(std::int64_t most);

  [[nodiscard]] std::int64_t entered() const { return entered_events_.load(); }
  [[nodiscard]] std::int64_t entered_bytes() const { return entered_bytes_.load(); }
  [[nodiscard]] std::int64_t taken() const { return taken_; }
  [[nodiscard]] std::int64_t next_sequence() const { return sequence_; }

 private:
  bool pull();

  RunFifo fifo_;

  // The pusher's.
  alignas(64) std::atomic<std::int64_t> entered_events_{0};
  std::atomic<std::int64_t> entered_bytes_{0};

  // The taker's.
  alignas(64) std::deque<Run> front_;  // Out of the FIFO.
  std::int64_t pulled_ = 0;
  std::int64_t taken_ = 0;
  std::int64_t sequence_ = 0;
};

// Splits up to `most` events off the first of `runs`.
Run take_first(std::deque<Run>& runs, std::int64_t most);

}  // namespace seda::scheduler
