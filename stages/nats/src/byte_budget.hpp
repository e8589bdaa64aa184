#pragma once

#include <algorithm>
#include <cstdint>

namespace seda::nats {

// Keeps a publisher from filling a stream up to its `max_bytes`. Not thread-safe.
//
// With `discard: new`, servers up to the first releases of 2.10 admit a message if its payload
// alone would fit, and then delete the oldest message to make room for the rest. So each window of
// messages takes only a share of what was free just before it, since other publishers may be taking
// theirs.
class ByteBudget {
 public:
  static constexpr std::int64_t shares = 32;

  // Takes the state of the stream, as read while none of this publisher's messages is in flight.
  void begin_window(std::int64_t max_bytes, std::int64_t used, std::uint64_t last_sequence) {
    has_other_publishers_ =
        has_other_publishers_ || (max_bytes_ > 0 && last_sequence > expected_sequence_);
    max_bytes_ = max_bytes;
    free_ = max_bytes - used;
    taken_ = 0;
    expected_sequence_ = last_sequence;
  }

  // False if a message that takes so many bytes must wait for a later window.
  bool take(std::int64_t bytes) {
    if (taken_ == 0 ? bytes + headroom(bytes) >= free_ : taken_ + bytes > free_ / shares) {
      return false;
    }
    taken_ += bytes;
    ++expected_sequence_;
    return true;
  }

 private:
  // The first message of a window may be larger than a share. This leaves room for the first
  // messages of other publishers.
  [[nodiscard]] std::int64_t headroom(std::int64_t bytes) const {
    return has_other_publishers_ && free_ < max_bytes_ ? std::min(shares * bytes, max_bytes_ / 2)
                                                       : 0;
  }

  std::int64_t max_bytes_ = 0;
  std::int64_t free_ = 0;
  std::int64_t taken_ = 0;
  std::uint64_t expected_sequence_ = 0;  // The stream's last sequence, if nobody else publishes.
  bool has_other_publishers_ = false;
};

}  // namespace seda::nats
