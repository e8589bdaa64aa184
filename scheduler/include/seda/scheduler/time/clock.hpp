#pragma once

#include <chrono>

namespace seda {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using TimePoint = Clock::time_point;

inline constexpr TimePoint never = TimePoint::max();

// The moment `delay` from now, or `never` if the clock cannot count that far.
inline TimePoint after(Duration delay) {
  const TimePoint now = Clock::now();
  return delay >= never - now ? never : now + delay;
}

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace seda
