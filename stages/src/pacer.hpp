#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "seda/scheduler/clock.hpp"

namespace seda::detail {

// Spaces out the events that a stage begins. Thread-safe.
class Pacer {
 public:
  explicit Pacer(double per_second) : per_second_{per_second} {}

  // Calls `claim(most)`, which returns how many events it took, unless it is too soon.
  // Returns how long to wait in that case.
  template <class Claim>
  Duration admit(TimePoint now, Claim claim) {
    // A late wake-up is made good, so the rate holds. An idle spell is not, so no burst follows it.
    constexpr double seconds_made_good = 0.005;
    const std::lock_guard lock{mutex_};
    const double elapsed = to_seconds(std::max(now, counted_) - counted_);
    counted_ = std::max(now, counted_);
    credit_ = std::min(credit_ + (elapsed * per_second_), 1 + (seconds_made_good * per_second_));
    if (credit_ < 1) {
      return from_seconds(std::min((1 - credit_) / per_second_, 1.0)) + Duration{1};
    }
    credit_ -= static_cast<double>(claim(static_cast<std::int64_t>(credit_)));
    return {};
  }

 private:
  const double per_second_;
  std::mutex mutex_;
  TimePoint counted_ = Clock::now();
  double credit_ = 1;
};

}  // namespace seda::detail
