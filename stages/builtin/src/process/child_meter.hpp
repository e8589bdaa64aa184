#pragma once

#include <sys/types.h>

#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// Has a child's use of the CPU count as that of the worker which waits for it. Otherwise a busy
// child would look like blocking. Not thread-safe.
//
// A look at the child's processes is costly, so looks grow rarer as the child ages, and each
// stands until the next. Its clock runs only while the worker waits.
class ChildMeter {
 public:
  void begin_wait(TimePoint now) { wait_began_ = now; }
  void end_wait(pid_t child, TimePoint now);

  // Looks if it is time, and returns when to call again.
  Duration keep_watch(pid_t child, TimePoint now);

  // For a child that has ended but not been reaped. What it used stands for the start of the next.
  void sum_up(pid_t child, Duration cpu) const;

 private:
  static void report(double cpu_share, double awaiting_share);
  void look(pid_t child, Duration waited, bool at_work);

  TimePoint wait_began_;
  Duration waited_{};  // Before that.
  Duration next_look_ = std::chrono::milliseconds{8};

  // As of the last look.
  Duration looked_at_{};
  Duration cpu_{};
  Duration run_queue_{};
  double awaiting_seconds_ = 0;
  Duration cpu_reported_{};
};

}  // namespace seda::builtin
