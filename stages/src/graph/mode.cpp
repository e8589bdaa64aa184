#include "seda/stages/mode.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

namespace seda::detail {

// The bits of a double grow with its magnitude, and the first is its sign.
scheduler::Tag rank_of(double priority) {
  if (std::isnan(priority)) {
    throw std::invalid_argument{"its priority is not a number"};
  }
  constexpr scheduler::Tag sign = scheduler::Tag{1} << 63;
  const auto magnitude = std::bit_cast<scheduler::Tag>(std::abs(priority));
  return priority < 0 ? sign + magnitude : sign - magnitude;
}

}  // namespace seda::detail
