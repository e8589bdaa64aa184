#pragma once

#include <algorithm>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Decides from one thread's past yields whether the thread should yield again. A single slow yield
// is ignored. Each slow yield that soon follows another suspends yielding, for longer each time.
// Not thread-safe.
class YieldRecord {
 public:
  [[nodiscard]] bool allows(TimePoint now) const { return now >= paused_until_; }

  void add(TimePoint began, TimePoint ended) {
    constexpr Duration slow = std::chrono::milliseconds{1};
    constexpr Duration longest_pause = std::chrono::milliseconds{500};
    if (const Duration lost = ended - began; lost > slow) {
      const bool again = began - paused_until_ < 16 * lost;
      pause_ = again ? std::min(8 * std::max(pause_, lost), longest_pause) : Duration{};
      paused_until_ = ended + pause_;
    }
  }

 private:
  TimePoint paused_until_;
  Duration pause_{};
};

}  // namespace seda::scheduler
