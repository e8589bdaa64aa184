#pragma once

#include <algorithm>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Works out how much of one thread's time off the CPU was spent waiting for one. Not thread-safe.
//
// The kernel credits such a wait only when it ends, so a thread that is starved right now would
// look blocked, and would later show more waiting than there was time for.
class WaitGauge {
 public:
  // Since the last call.
  struct Reading {
    Duration off_cpu;
    Duration run_queue;  // What the kernel has credited.
    bool starved;        // The thread has not run, and is able to.
  };

  // From 0 to 1. `off_cpu` must be above zero.
  double share(const Reading& reading) {
    const Duration credit = reading.run_queue + carried_;
    const Duration spare = credit - reading.off_cpu;
    if (reading.starved) {
      carried_ = spare;  // What is credited here in advance is not credited again.
      return 1;
    }
    // A wait that ends late makes up for the one that is going on at the next reading.
    carried_ = std::clamp(spare, Duration{}, 2 * reading.off_cpu);
    return std::clamp(to_seconds(credit) / to_seconds(reading.off_cpu), 0.0, 1.0);
  }

 private:
  Duration carried_{};
};

}  // namespace seda::scheduler
