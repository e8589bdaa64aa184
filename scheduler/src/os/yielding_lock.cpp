#include "seda/scheduler/os/yielding_lock.hpp"

#include <chrono>
#include <thread>

namespace seda::scheduler {

// The sleep lets a holder run even if it has a lower priority.
void YieldingLock::wait_and_lock() {
  constexpr int yields = 1;
  int attempts = 0;
  do {
    if (++attempts <= yields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds{20});
    }
  } while (taken_.load(std::memory_order_relaxed) ||
           taken_.exchange(true, std::memory_order_acquire));
}

}  // namespace seda::scheduler
