#pragma once

#include <algorithm>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Judges by one thread's past yields whether it should yield again. A lone slow one is taken for an
// accident. Each that follows soon puts off the next, for longer and longer.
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
