#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Chooses how many events a worker claims at once: enough to hide the cost of the hand-off, and few
// enough that none waits long behind the others. Thread-safe; the last measurement wins.
class RunSizer {
 public:
  static constexpr Duration work_per_run = std::chrono::microseconds{50};

  explicit RunSizer(std::int64_t most) : most_{most} {}

  [[nodiscard]] std::int64_t size() const { return size_.load(std::memory_order_relaxed); }

  // The size falls at once but at most doubles, so that one lucky run is not trusted far.
  void observe(std::int64_t events, Duration cost) {
    const std::int64_t fitting = events * work_per_run / std::max(cost, Duration{1});
    set(std::min(fitting, 2 * size()));
  }

  // Goes back to single events. For when a run has stalled, and so will not be measured soon.
  void reset() { set(1); }

 private:
  void set(std::int64_t wanted) {
    const std::int64_t next = std::clamp<std::int64_t>(wanted, 1, most_);
    if (next != size()) {  // Senders read this cache line, so leave it clean if possible.
      size_.store(next, std::memory_order_relaxed);
    }
  }

  std::int64_t most_;
  std::atomic<std::int64_t> size_{1};
};

}  // namespace seda::scheduler
