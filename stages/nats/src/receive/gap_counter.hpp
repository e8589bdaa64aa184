#pragma once

#include <cstdint>
#include <utility>

#include "jetstream.hpp"

namespace seda::nats {

// Counts the messages that left a stream before a consumer of all its subjects came to them.
//
// Each delivery, to any copy, adds one to the consumer's sequence. So where the stream's sequence
// has grown by more than that, the difference was never delivered. Redeliveries to other copies can
// make the count too low, but nothing makes it too high.
class GapCounter {
 public:
  explicit GapCounter(Position start) : last_{start} {}

  void note_position(Position position) {
    if (position.consumer < last_.consumer || position.stream < last_.stream) {
      return;
    }
    const std::uint64_t passed = position.stream - last_.stream;
    const std::uint64_t delivered = position.consumer - last_.consumer;
    missing_ += passed > delivered ? passed - delivered : 0;
    last_ = position;
  }

  void note_redelivery(Position position) {
    last_.consumer += position.consumer > last_.consumer ? 1 : 0;
  }

  std::uint64_t take_missing() { return std::exchange(missing_, 0); }

 private:
  Position last_;
  std::uint64_t missing_ = 0;
};

}  // namespace seda::nats
