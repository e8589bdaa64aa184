#pragma once

#include <algorithm>
#include <cstdint>

namespace seda::scheduler {

// Yields the core. Returns false without yielding if the thread should sleep instead, because its
// recent yields each gave a whole time slice to a busy thread.
bool try_yield();

// Waits a few microseconds for `ready(round)` before the caller sleeps. True if it became true.
//
// Under heavy load, the next run comes sooner than a thread could sleep and wake. So the wait grows
// with the number of `events` that the thread has just moved, and a thread under light load goes
// straight to sleep. The thread yields rather than spins, and so uses only a core that is idle.
template <class Ready>
bool linger(std::int64_t events, Ready ready) {
  constexpr std::int64_t events_per_round = 32;
  constexpr std::int64_t most_rounds = 64;
  const std::int64_t rounds = std::min(events / events_per_round, most_rounds);
  for (std::int64_t round = 1; round <= rounds && try_yield(); ++round) {
    if (ready(round)) {
      return true;
    }
  }
  return false;
}

}  // namespace seda::scheduler
