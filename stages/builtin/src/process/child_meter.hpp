#pragma once

#include <sys/types.h>

#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// Counts a child's use of the CPU as that of the worker which waits for it. Otherwise the worker of
// a busy child would look blocked. Not thread-safe.
//
// Sampling the child's processes is costly, so samples grow rarer as the child ages, and each
// applies until the next. The meter's clock runs only while the worker waits.
class ChildMeter {
 public:
  void begin_wait(TimePoint now) { wait_began_ = now; }
  void end_wait(pid_t child, TimePoint now);

  // Returns the time until the next sample is due.
  Duration sample_if_due(pid_t child, TimePoint now);

  // For a child that has ended but not been reaped. Its use of the CPU becomes the estimate for the
  // worker's next child, until that one is sampled.
  void report_total(pid_t child, Duration cpu) const;

 private:
  static void report(double cpu_share, double awaiting_share);
  void sample(pid_t child, Duration waited, bool at_work);

  TimePoint wait_began_;
  Duration waited_{};  // The total of the finished waits.
  Duration next_sample_ = std::chrono::milliseconds{8};

  // As of the last sample.
  Duration sampled_at_{};
  Duration cpu_{};
  Duration run_queue_{};
  double awaiting_seconds_ = 0;
  Duration cpu_reported_{};
};

}  // namespace seda::builtin
