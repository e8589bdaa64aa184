#pragma once

#include <algorithm>
#include <atomic>

#include "seda/scheduler/clock.hpp"

namespace seda::scheduler {

// The steady clock, less the time for which the whole process was paused, as by SIGSTOP or a frozen
// cgroup. One thread beats; any thread may read.
//
// No pause is announced, so the thread that beats says by when it will beat again, and this clock
// stands still from then until it does. So a reader that wakes first after a pause is right too.
class RunningClock {
 public:
  // The next beat will come within `period`. With Duration::max(), there is no such promise.
  void beat(TimePoint now, Duration period) {
    const Duration total = paused(now);
    paused_.store(total);
    limit_.store(period >= never - now ? never : now - total + period);
  }

  // The pauses so far, in all.
  [[nodiscard]] Duration paused(TimePoint now) const {
    const TimePoint limit = limit_.load();  // First, since a new limit needs the new total.
    return std::max(paused_.load(), now - limit);
  }

  [[nodiscard]] TimePoint at(TimePoint now) const { return now - paused(now); }
  [[nodiscard]] TimePoint now() const { return at(Clock::now()); }

  // As seda::after, on this clock.
  [[nodiscard]] TimePoint after(Duration delay) const {
    const TimePoint start = now();
    return delay >= never - start ? never : start + delay;
  }

 private:
  alignas(64) std::atomic<Duration> paused_{};
  std::atomic<TimePoint> limit_{never};  // The furthest that this clock goes before the next beat.
};

}  // namespace seda::scheduler
