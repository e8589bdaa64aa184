#include "seda/scheduler/os/wakeup.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "monotonic_time.hpp"

namespace seda::scheduler {
namespace {

// Returns false if the deadline has passed.
bool futex_wait(const void* word, std::uint32_t expected, TimePoint deadline) {
  const timespec until = to_monotonic_time(deadline);
  return ::syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                   deadline == never ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY) == 0 ||
         errno != ETIMEDOUT;
}

}  // namespace

void Wakeup::notify() {
  // The waiter may be gone by the time of the system call. That is harmless: the kernel does not
  // touch the word, and every futex waiter puts up with a stray wake-up.
  if (state_.exchange(notified) == sleeping) {
    ::syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }
}

bool Wakeup::wait_until(TimePoint deadline) {
  std::uint32_t expected = quiet;
  if (state_.compare_exchange_strong(expected, sleeping)) {
    while (futex_wait(&state_, sleeping, deadline) && state_.load() == sleeping) {
    }
  }
  return state_.exchange(quiet) == notified;
}

}  // namespace seda::scheduler
