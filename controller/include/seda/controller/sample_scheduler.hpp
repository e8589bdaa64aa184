#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace seda::controller {

// Chooses the stages to sample in each tick, so that watching many costs little more than watching
// a few. Not thread-safe.
//
// Busy stages take turns, and each is sampled at least every 25 ticks. A stage with a pressing need
// is also sampled out of turn. Such samples come from an allowance that grows by one in each tick,
// which bounds their cost when many stages have pressing needs for long.
class SampleScheduler {
 public:
  enum class Need : std::uint8_t { none, routine, pressing };

  // Returns the indices in `needs` of the stages to sample. The span is valid until the next call.
  std::span<const std::size_t> choose(std::span<const Need> needs);

 private:
  static constexpr std::size_t full_allowance = 1000;

  std::size_t next_ = 0;
  std::size_t allowance_ = full_allowance;
  std::vector<std::size_t> chosen_;
};

}  // namespace seda::controller
