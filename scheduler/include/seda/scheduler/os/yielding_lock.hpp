#pragma once

#include <atomic>

namespace seda::scheduler {

// A lock for sections of a few nanoseconds that are entered millions of times a second.
//
// Unlocking is a plain store, and a thread that finds it taken steps aside instead of queueing. So
// one thread at a time runs a long streak on a warm cache line, where a mutex would have them take
// turns, with a system call for each.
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
