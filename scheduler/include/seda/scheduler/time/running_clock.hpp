#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// The steady clock, less the time for which the whole process was paused, as by SIGSTOP or a frozen
// cgroup. One thread beats; any thread may read.
//
// A pause gives no warning, so each beat says when the next is due. While a beat is overdue, this
// clock advances only as far as the process is known to have run. So a reader that wakes before the
// beating thread after a pause still gets the right time, and busy threads that delay a beat do not
// stop the clock.
class RunningClock {
 public:
  // Returns a lower bound on the time for which the process has run so far.
  using LeastRunTime = std::function<Duration()>;

  RunningClock();  // Uses the CPU time of the process, divided by the number of cores.
  explicit RunningClock(LeastRunTime least_run_time) : least_run_time_{std::move(least_run_time)} {}

  // Promises that the next beat will come within `period`. Duration::max() promises nothing.
  void beat(TimePoint now, Duration period);

  // The total length of the pauses so far.
  [[nodiscard]] Duration paused(TimePoint now) const {
    return now <= next_beat_.load() ? paused_.load() : paused_when_overdue(now);
  }

  [[nodiscard]] TimePoint at(TimePoint now) const { return now - paused(now); }
  [[nodiscard]] TimePoint now() const { return at(Clock::now()); }

  // As seda::after, on this clock.
  [[nodiscard]] TimePoint after(Duration delay) const {
    const TimePoint start = now();
    return delay >= never - start ? never : start + delay;
  }

 private:
  [[nodiscard]] Duration paused_when_overdue(TimePoint now) const;

  const LeastRunTime least_run_time_;

  // beat() stores these from first to last, and a reader loads them from last to first. So a reader
  // never combines a value with one that is older than the value was computed from.
  alignas(64) std::atomic<Duration> paused_{};
  std::atomic<TimePoint> limit_{};  // This clock reads at most `limit_ + least_run_time_()`.
  std::atomic<TimePoint> next_beat_{never};
};

}  // namespace seda::scheduler
