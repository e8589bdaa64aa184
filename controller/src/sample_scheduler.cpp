#include "seda/controller/sample_scheduler.hpp"

#include <algorithm>

namespace seda::controller {

std::span<const std::size_t> SampleScheduler::choose(std::span<const Need> needs) {
  constexpr std::size_t fewest_turns = 4;
  constexpr std::size_t longest_round = 25;
  const auto busy = needs.size() - static_cast<std::size_t>(std::ranges::count(needs, Need::none));
  std::size_t turns = std::max(fewest_turns, (busy + longest_round - 1) / longest_round);
  allowance_ = std::min(allowance_ + 1, full_allowance);
  chosen_.clear();
  const std::size_t first = next_;
  for (std::size_t step = 0; step < needs.size(); ++step) {
    const std::size_t stage = (first + step) % needs.size();
    if (needs[stage] != Need::none && turns > 0) {
      --turns;
      next_ = stage + 1;
      chosen_.push_back(stage);
    } else if (needs[stage] == Need::pressing && allowance_ > 0) {
      --allowance_;
      chosen_.push_back(stage);
    }
  }
  return chosen_;
}

}  // namespace seda::controller
