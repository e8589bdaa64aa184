#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "seda/stages/options.hpp"

namespace seda::detail {

// The wait after `attempts` failures. The jitter keeps events that failed together from coming
// back together.
inline Duration backoff(const Retry& retry, unsigned attempts) {
  thread_local std::minstd_rand random{std::random_device{}()};
  const double doubled = to_seconds(retry.backoff) * std::exp2(std::min(attempts, 64U) - 1);
  const double longest = to_seconds(std::max(retry.backoff, retry.max_backoff));
  return from_seconds(std::min(doubled, longest) *
                      std::uniform_real_distribution{1.0, 1.5}(random));
}

}  // namespace seda::detail
