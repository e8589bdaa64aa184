#pragma once

#include <array>
#include <cstdint>

namespace seda {

// A cumulative histogram of durations.
struct Distribution {
  // The upper bounds of the buckets, in seconds. Each is exact to half a percent.
  static constexpr auto bounds = std::to_array(
      {1e-6,  2.5e-6, 5e-6, 1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
       0.025, 0.05,   0.1,  0.25, 0.5,    1.0,  2.5,  5.0,    10.0, 25.0, 50.0,   100.0});

  [[nodiscard]] std::uint64_t count() const { return at_most.back(); }

  // The distribution of the durations that were added after `earlier` was taken.
  [[nodiscard]] Distribution since(const Distribution& earlier) const;

  // In seconds, interpolated between the bounds. Zero if the distribution is empty.
  [[nodiscard]] double quantile(double fraction) const;

  std::array<std::uint64_t, bounds.size() + 1> at_most{};  // For each bound, and then for infinity.
  double sum = 0;
};

}  // namespace seda
