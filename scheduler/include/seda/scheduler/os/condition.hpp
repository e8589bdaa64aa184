#pragma once

#include <condition_variable>
#include <mutex>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// A condition variable whose deadlines follow the steady clock, and may be `never`.
//
// Use it for every timed wait. Some builds of libstdc++ turn the deadline of a
// std::condition_variable into a time on the wall clock. Such a wait ends early or late when the
// clock is set, and returns at once if the deadline is far away.
class Condition {
 public:
  void notify_one() { waiters_.notify_one(); }
  void notify_all() { waiters_.notify_all(); }

  void wait(std::unique_lock<std::mutex>& lock, const auto& is_met) { waiters_.wait(lock, is_met); }

  // Returns false if the deadline came before `is_met()` held.
  bool wait_until(std::unique_lock<std::mutex>& lock, TimePoint deadline, const auto& is_met) {
    while (!is_met()) {
      if (!sleep_until(lock, deadline)) {
        return is_met();
      }
    }
    return true;
  }

 private:
  // Returns false if the deadline has passed.
  bool sleep_until(std::unique_lock<std::mutex>& lock, TimePoint deadline);

  std::condition_variable waiters_;
};

}  // namespace seda::scheduler
