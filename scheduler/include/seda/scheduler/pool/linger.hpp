#pragma once

#include <algorithm>
#include <cstdint>

namespace seda::scheduler {

// Lets other threads have this core for a moment. False, at once, if the thread had better sleep:
// beside one that hogs the core, each yield costs a whole time slice.
bool step_aside();

// Puts off a sleep for a few microseconds. True if `ready(round)` came true meanwhile.
//
// When events come in floods, the next run is nearer than a sleep and a wake-up. So a thread earns
// the right to linger by the `events` that it has just moved, and one that handles a trickle goes
// straight to sleep. It yields rather than spins, and so uses only a core that nobody else wants.
template <class Ready>
bool linger(std::int64_t events, Ready ready) {
  constexpr std::int64_t events_per_round = 32;
  constexpr std::int64_t most_rounds = 64;
  const std::int64_t rounds = std::min(events / events_per_round, most_rounds);
  for (std::int64_t round = 1; round <= rounds && step_aside(); ++round) {
    if (ready(round)) {
      return true;
    }
  }
  return false;
}

}  // namespace seda::scheduler
