#include "seda/stages/mode.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

namespace seda::detail {

// Read as an integer, the bits of a positive double grow with its value, and the top bit is clear.
scheduler::Tag rank_of(double priority) {
  if (std::isnan(priority)) {
    throw std::invalid_argument{"its priority is not a number"};
  }
  constexpr scheduler::Tag sign = scheduler::Tag{1} << 63;
  const auto magnitude = std::bit_cast<scheduler::Tag>(std::abs(priority));
  return priority < 0 ? sign + magnitude : sign - magnitude;
}

}  // namespace seda::detail
