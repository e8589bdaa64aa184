#pragma once

#include <algorithm>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Works out how much of one thread's time off the CPU was spent waiting for a CPU. Not thread-safe.
//
// The kernel reports such a wait only when the wait ends. So a thread that is starved right now
// would look blocked, and would later show more waiting than there was time for.
class WaitGauge {
 public:
  // What has happened since the last call of share().
  struct Reading {
    Duration off_cpu;
    Duration run_queue;  // The waiting that the kernel has reported.
    bool starved;        // The thread is runnable, but has not run.
  };

  // From 0 to 1. `off_cpu` must be above zero.
  double share(const Reading& reading) {
    const Duration credit = reading.run_queue + carried_;
    const Duration spare = credit - reading.off_cpu;
    if (reading.starved) {
      carried_ = spare;  // Count the wait now, and not again when the kernel reports it.
      return 1;
    }
    // Excess waiting is carried over, to stand for a wait that is unfinished at the next reading.
    carried_ = std::clamp(spare, Duration{}, 2 * reading.off_cpu);
    return std::clamp(to_seconds(credit) / to_seconds(reading.off_cpu), 0.0, 1.0);
  }

 private:
  Duration carried_{};
};

}  // namespace seda::scheduler
