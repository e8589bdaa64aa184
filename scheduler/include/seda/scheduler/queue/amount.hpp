#pragma once

#include <algorithm>
#include <cstdint>

namespace seda::scheduler {

// A quantity of events in both of the units that bound a queue. Signed, because the room in a queue
// is negative while an oversized event passes through it.
struct Amount {
  std::int64_t events = 0;
  std::int64_t bytes = 0;

  [[nodiscard]] constexpr bool fits_in(Amount room) const {
    return events <= room.events && bytes <= room.bytes;
  }

  friend constexpr Amount operator+(Amount a, Amount b) {
    return {a.events + b.events, a.bytes + b.bytes};
  }
  friend constexpr Amount operator-(Amount a, Amount b) {
    return {a.events - b.events, a.bytes - b.bytes};
  }
  friend constexpr Amount operator/(Amount a, std::int64_t divisor) {
    return {a.events / divisor, a.bytes / divisor};
  }
  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
  constexpr Amount& operator-=(Amount other) { return *this = *this - other; }
};

constexpr Amount least(Amount a, Amount b) {
  return {std::min(a.events, b.events), std::min(a.bytes, b.bytes)};
}

constexpr Amount greatest(Amount a, Amount b) {
  return {std::max(a.events, b.events), std::max(a.bytes, b.bytes)};
}

}  // namespace seda::scheduler
