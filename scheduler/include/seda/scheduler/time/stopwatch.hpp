#pragma once

#include <algorithm>
#include <atomic>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Adds up the time that one thread spends in one state. That thread starts and stops it; any
// thread may read it, and a reading includes the stretch that is still running.
class Stopwatch {
 public:
  // Runs a stopwatch for the length of a scope.
  class Lap {
   public:
    explicit Lap(Stopwatch& watch) : watch_{watch} { watch_.start(Clock::now()); }
    Lap(const Lap&) = delete;
    Lap& operator=(const Lap&) = delete;
    ~Lap() { watch_.stop(Clock::now()); }

   private:
    Stopwatch& watch_;
  };

  void start(TimePoint now) { add(1 - (2 * ticks(now))); }
  void stop(TimePoint now) { add((2 * ticks(now)) - 1); }

  [[nodiscard]] bool running() const { return (state_.load(std::memory_order_relaxed) & 1) != 0; }

  [[nodiscard]] Duration total(TimePoint now) const {
    const Duration::rep state = state_.load(std::memory_order_relaxed);
    return Duration{std::max<Duration::rep>(0, (state >> 1) + ((state & 1) * ticks(now)))};
  }

 private:
  static Duration::rep ticks(TimePoint time) { return time.time_since_epoch().count(); }

  void add(Duration::rep change) {
    state_.store(state_.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  }

  // One word, so that a reader needs no lock. The low bit says "running"; the rest is the total,
  // less the start of the current stretch while running.
  std::atomic<Duration::rep> state_{0};
};

}  // namespace seda::scheduler
