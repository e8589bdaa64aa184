#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// The steady clock, less the time for which the whole process was paused, as by SIGSTOP or a frozen
// cgroup. One thread beats; any thread may read.
//
// No pause is announced, so the thread that beats says by when it will beat again. From then until
// it does, this clock advances only as far as the process is known to have run. So a reader that
// wakes first after a pause is right too, and busy threads that delay a beat do not stop the clock.
class RunningClock {
 public:
  // Returns the least time for which the process has run so far.
  using LeastRunTime = std::function<Duration()>;

  RunningClock();  // Goes by the CPU time of the process, for each core.
  explicit RunningClock(LeastRunTime least_run_time) : least_run_time_{std::move(least_run_time)} {}

  // The next beat will come within `period`. With Duration::max(), there is no such promise.
  void beat(TimePoint now, Duration period);

  // The pauses so far, in all.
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

  // A beat stores these from the first to the last, and a reader loads them from the last to the
  // first. So no value is combined with an older one than it was worked out from.
  alignas(64) std::atomic<Duration> paused_{};
  std::atomic<TimePoint> limit_{};  // Add the least run time for the furthest that this clock goes.
  std::atomic<TimePoint> next_beat_{never};
};

}  // namespace seda::scheduler
