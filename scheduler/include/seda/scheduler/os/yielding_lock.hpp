#pragma once

#include <atomic>

namespace seda::scheduler {

// A lock for sections of a few nanoseconds that are entered millions of times a second.
//
// Unlocking is a plain store, and a thread that finds the lock taken yields or sleeps instead of
// queueing. So one thread takes the lock many times in a row, with a warm cache line. A mutex would
// make the threads alternate, with a system call for each turn.
class YieldingLock {
 public:
  void lock() {
    if (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait_and_lock();
    }
  }

  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock();

  std::atomic<bool> taken_{false};
};

}  // namespace seda::scheduler
