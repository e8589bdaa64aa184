#include "seda/controller/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace seda::controller {

std::vector<double> share_out(double total, std::span<const Claimant> claimants) {
  std::vector<Claimant> by_need{claimants.begin(), claimants.end()};
  std::ranges::sort(by_need, {}, [](const Claimant& c) { return c.demand / c.weight; });
  double weights = std::transform_reduce(by_need.begin(), by_need.end(), 0.0, std::plus{},
                                         [](const Claimant& c) { return c.weight; });
  // Those that want less than their part of what is left get all of it, the most modest first.
  double left = total;
  auto unmet = by_need.begin();
  for (; unmet != by_need.end() && unmet->demand <= left * unmet->weight / weights; ++unmet) {
    left -= unmet->demand;
    weights -= unmet->weight;
  }
  std::vector<double> shares;
  shares.reserve(claimants.size());
  for (const auto& [weight, demand] : claimants) {
    if (unmet == by_need.end()) {
      shares.push_back(demand + left);
    } else if (demand <= left * weight / weights) {
      shares.push_back((left + demand) * weight / (weights + weight));
    } else {
      shares.push_back(left * weight / weights);
    }
  }
  return shares;
}

void CpuAccount::add(const Sample& sample) {
  constexpr double memory_seconds = 0.05;
  if (sample.interval <= 0) {
    return;
  }
  const bool waiting =
      sample.backlog > 8 * sample.workers || sample.overflowing;  // Not just a burst.
  const double wanted = sample.time.on_cpu + (waiting ? sample.time.awaiting_cpu : 0);
  const double weight = 1 - std::exp(-sample.interval / memory_seconds);
  demand_ = std::lerp(demand_, wanted / sample.interval, weight);
  events_per_second_ = std::lerp(events_per_second_, sample.offered / sample.interval, weight);
  // A flood gains nothing from prompt wake-ups, and pays for each with a switch of threads.
  light_ = demand_ < (light_ ? 0.9 : 0.6) && events_per_second_ < (light_ ? 50'000 : 25'000);
}

bool CpuAccount::overdrawn(const Sample& sample, double cores) {
  constexpr double seconds_remembered = 0.05;
  const double limit = seconds_remembered * cores;
  balance_ =
      std::clamp(balance_ + (cores * sample.interval) - sample.time.on_cpu, -4 * limit, limit);
  return balance_ < 0;
}

}  // namespace seda::controller
