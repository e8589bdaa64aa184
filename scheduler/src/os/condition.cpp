#include "seda/scheduler/os/condition.hpp"

#include <pthread.h>

#include "monotonic_time.hpp"

namespace seda::scheduler {

bool Condition::sleep_until(std::unique_lock<std::mutex>& lock, TimePoint deadline) {
  const timespec until = to_monotonic_time(deadline);
  return ::pthread_cond_clockwait(waiters_.native_handle(), lock.mutex()->native_handle(),
                                  CLOCK_MONOTONIC, &until) == 0;
}

}  // namespace seda::scheduler
