#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace seda::controller {

// Chooses the stages to sample in each tick, so that watching many costs little more than watching
// a few. Not thread-safe.
//
// Busy stages take turns, and each is sampled at least every 25 ticks. A stage that needs attention
// is sampled out of turn, from an allowance that a long calm fills and a long upheaval uses up.
class SampleScheduler {
 public:
  enum class Need : std::uint8_t { none, routine, pressing };

  // Returns places in `needs`. They are good until the next call.
  std::span<const std::size_t> choose(std::span<const Need> needs);

 private:
  static constexpr std::size_t full_allowance = 1000;

  std::size_t next_ = 0;
  std::size_t allowance_ = full_allowance;
  std::vector<std::size_t> chosen_;
};

}  // namespace seda::controller
