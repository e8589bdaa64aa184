#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "seda/stages/options.hpp"

namespace seda::detail {

// A token bucket that limits the rate at which a stage begins events. Thread-safe.
class Pacer {
 public:
  void set_rate(double per_second) { per_second_ = per_second; }
  [[nodiscard]] double rate() const { return per_second_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool active() const { return rate() != no_rate_limit; }

  // Returns the token of an event that was claimed but not begun. May be called within admit().
  void refund() { refunds_.fetch_add(1, std::memory_order_relaxed); }

  // If there is a token, calls `claim(most)`, which returns how many events it took, and returns
  // zero. Otherwise returns how long to wait. A claim of more than `most` delays the next one.
  template <class Claim>
  Duration admit(TimePoint now, Claim claim) {
    // The bucket holds enough to make up for a late wake-up, so that the rate holds, but too little
    // for a burst to follow an idle spell.
    constexpr double seconds_made_good = 0.005;
    const double per_second = std::min(rate(), StageOptions::max_rate);
    const std::scoped_lock lock{mutex_};
    const double elapsed = to_seconds(std::max(now, counted_) - counted_);
    counted_ = std::max(now, counted_);
    credit_ += static_cast<double>(refunds_.exchange(0, std::memory_order_relaxed));
    credit_ = std::min(credit_ + (elapsed * per_second), 1 + (seconds_made_good * per_second));
    if (credit_ < 1) {
      return from_seconds(std::min((1 - credit_) / per_second, 1.0)) + Duration{1};
    }
    credit_ -= static_cast<double>(claim(static_cast<std::int64_t>(credit_)));
    return {};
  }

 private:
  std::atomic<double> per_second_{no_rate_limit};
  std::atomic<std::int64_t> refunds_{0};
  std::mutex mutex_;
  TimePoint counted_ = Clock::now();
  double credit_ = 1;
};

}  // namespace seda::detail
