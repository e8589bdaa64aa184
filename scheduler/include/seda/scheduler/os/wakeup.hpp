#pragma once

#include <atomic>
#include <cstdint>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// A binary semaphore on which one thread waits and any thread notifies.
//
// It never spins, follows the steady clock, and makes a system call only if the waiter is asleep.
// The semaphores of libstdc++ and of moodycamel each lack one of these properties.
class Wakeup {
 public:
  // Ends the current wait, or else the next one. The waiter may destroy the object once it wakes.
  void notify();

  // Returns false if the deadline came first.
  bool wait_until(TimePoint deadline);
  [[nodiscard]] bool is_notified() const { return state_.load() == notified; }
  void wait() { wait_until(never); }

 private:
  enum State : std::uint8_t { quiet, notified, sleeping };

  std::atomic<std::uint32_t> state_{quiet};
};

}  // namespace seda::scheduler
