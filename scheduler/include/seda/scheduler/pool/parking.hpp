#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"

namespace seda::scheduler {

// Lets workers sleep until there is work, and keeps at most `limit` of them awake. Thread-safe.
//
// No wake-up is lost: a worker enlists and then looks at the queue again, and a sender publishes
// and then calls wake(). All four steps are sequentially consistent, so at least one of the two
// threads sees the other.
// The last worker to park is the first to wake, so that surplus threads stay idle and can retire.
class Parking {
 public:
  // Counts a new worker as awake.
  void arrive() { ++awake_; }
  void depart() { --awake_; }

  // Counts the worker as asleep. It then waits on `wakeup`, and calls resume() once notified.
  void enlist(Wakeup& wakeup);
  void resume() { --waking_; }

  // Takes a sleeper off the list for good. False if a notification is already on its way.
  bool withdraw(Wakeup& wakeup);

  // Wakes workers, within the limit, until one is awake and one is waking for each of `runs`.
  void wake(std::int64_t runs);

  // Wakes one sleeper, whatever the limit. False if there is none.
  bool wake_one();

  // Wakes every sleeper once, whatever the limit.
  void wake_all();

  // Wakes every sleeper, and every worker that enlists from now on.
  void dismiss();

  void set_limit(std::int64_t limit) { limit_ = limit; }

  [[nodiscard]] std::int64_t limit() const { return limit_.load(); }
  [[nodiscard]] std::int64_t awake() const { return awake_.load(); }
  [[nodiscard]] bool over_limit() const { return awake() > limit(); }
  [[nodiscard]] bool dismissed() const { return dismissed_.load(); }

 private:
  [[nodiscard]] bool wants_another(std::int64_t runs) const;
  Wakeup* pop();

  // Changed under the lock, except by arrive(), depart(), resume() and set_limit().
  alignas(64) std::atomic<std::int64_t> awake_{0};  // Includes those that are waking.
  std::atomic<std::int64_t> waking_{0};             // Notified, but not yet running.
  std::atomic<std::int64_t> limit_{1};
  std::atomic<bool> dismissed_{false};

  std::mutex mutex_;
  std::vector<Wakeup*> sleepers_;
};

}  // namespace seda::scheduler
