#pragma once

#include <ctime>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// `time` as the kernel takes it. The steady clock is the kernel's CLOCK_MONOTONIC.
inline timespec to_monotonic_time(TimePoint time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return {.tv_sec = whole.time_since_epoch().count(), .tv_nsec = (time - whole).count()};
}

}  // namespace seda::scheduler
