#include "seda/scheduler/time/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace seda {

Distribution Distribution::since(const Distribution& earlier) const {
  Distribution growth{.sum = sum - earlier.sum};
  std::ranges::transform(at_most, earlier.at_most, growth.at_most.begin(), std::minus{});
  return growth;
}

double Distribution::quantile(double fraction) const {
  const double rank = fraction * static_cast<double>(count());
  double below = 0;
  for (std::size_t i = 0; i < bounds.size() && count() > 0; ++i) {
    const auto up_to = static_cast<double>(at_most.at(i));
    if (up_to >= rank && up_to > below) {
      return std::lerp(i > 0 ? bounds.at(i - 1) : 0, bounds.at(i),
                       (rank - below) / (up_to - below));
    }
    below = up_to;
  }
  return count() > 0 ? bounds.back() : 0;
}

}  // namespace seda
