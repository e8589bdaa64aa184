#pragma once

#include <array>
#include <cstdint>

namespace seda {

// How many durations there have been of each size.
struct Distribution {
  // In seconds. Each is exact to half a percent.
  static constexpr auto bounds = std::to_array(
      {1e-6,  2.5e-6, 5e-6, 1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
       0.025, 0.05,   0.1,  0.25, 0.5,    1.0,  2.5,  5.0,    10.0, 25.0, 50.0,   100.0});

  [[nodiscard]] std::uint64_t count() const { return at_most.back(); }

  // Those that have come since `earlier`.
  [[nodiscard]] Distribution since(const Distribution& earlier) const;

  // In seconds, and only as fine as the bounds. Zero if it is empty.
  [[nodiscard]] double quantile(double fraction) const;

  std::array<std::uint64_t, bounds.size() + 1> at_most{};  // For each bound, and then for infinity.
  double sum = 0;
};

}  // namespace seda
