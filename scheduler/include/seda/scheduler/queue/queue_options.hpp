#pragma once

#include <cstddef>
#include <cstdint>

namespace seda {

// What happens to an event that finds its queue full.
enum class WhenFull : std::uint8_t {
  block,        // The sender waits.
  reject,       // The event fails, or `send` hands it back.
  drop_newest,  // The event is dropped.
  drop_oldest,  // The event that has waited longest is dropped instead.
};

// Both limits are exact, and count every accepted event whose handler has not begun. An event that
// is larger than `max_bytes` is accepted when the queue is empty.
struct QueueOptions {
  static constexpr std::size_t capacity_limit = 1'000'000'000;
  static constexpr std::size_t max_bytes_limit = std::size_t{1} << 50;

  std::size_t capacity = 4096;
  std::size_t max_bytes = std::size_t{64} << 20;
  WhenFull when_full = WhenFull::block;
};

}  // namespace seda
