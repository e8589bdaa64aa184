#include "seda/scheduler/time/running_clock.hpp"

#include <algorithm>
#include <ctime>

#include "seda/scheduler/os/cpu_count.hpp"

namespace seda::scheduler {
namespace {

Duration process_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

RunningClock::RunningClock()
    : RunningClock{[cores = cores_in_affinity_mask()] { return process_cpu_time() / cores; }} {}

void RunningClock::beat(TimePoint now, Duration period) {
  const Duration total = paused(now);
  paused_.store(total);
  if (period >= never - now) {
    next_beat_.store(never);
    return;
  }
  limit_.store(now - total + period - least_run_time_());
  next_beat_.store(now + period);
}

Duration RunningClock::paused_when_overdue(TimePoint now) const {
  const TimePoint furthest = limit_.load() + least_run_time_();
  return std::max(paused_.load(), now - furthest);
}

}  // namespace seda::scheduler
