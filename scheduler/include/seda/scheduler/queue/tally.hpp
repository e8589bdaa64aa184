#pragma once

#include <cstdint>

namespace seda::scheduler {

// The ways in which an event can end. A deferred one is left for its source to send again.
enum class Outcome : std::uint8_t { completed, failed, dropped, abandoned, deferred };

// How many events have ended in each way.
struct Tally {
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t abandoned = 0;
  std::uint64_t deferred = 0;

  void add(Outcome outcome, std::int64_t events) {
    const auto count = static_cast<std::uint64_t>(events);
    switch (outcome) {
      case Outcome::completed: completed += count; break;
      case Outcome::failed: failed += count; break;
      case Outcome::dropped: dropped += count; break;
      case Outcome::abandoned: abandoned += count; break;
      case Outcome::deferred: deferred += count; break;
    }
  }

  [[nodiscard]] std::uint64_t total() const {
    return completed + failed + dropped + abandoned + deferred;
  }

  friend Tally operator+(const Tally& a, const Tally& b) {
    return {a.completed + b.completed, a.failed + b.failed, a.dropped + b.dropped,
            a.abandoned + b.abandoned, a.deferred + b.deferred};
  }
};

}  // namespace seda::scheduler
