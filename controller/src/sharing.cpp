#include "seda/controller/sharing.hpp"

#include <algorithm>
#include <utility>

#include "seda/controller/fading.hpp"

namespace seda::controller {

// A demand that is below its weighted part of what is left is met in full. Each demand that is met
// leaves more for the others, so the loop repeats until no further demand is met.
Division::Division(double total, std::span<const Claimant> claimants) {
  double per_weight = 0;
  for (double last = -1; per_weight > last;) {
    left_ = total;
    weights_ = 0;
    for (const auto& [weight, demand] : claimants) {
      if (demand <= per_weight * weight) {
        left_ -= demand;
      } else {
        weights_ += weight;
      }
    }
    last = std::exchange(per_weight, weights_ > 0 ? left_ / weights_ : 0);
  }
}

double Division::share(const Claimant& claimant) const {
  const auto [weight, demand] = claimant;
  const bool met = weights_ == 0 || demand * weights_ <= left_ * weight;
  return met ? (left_ + demand) * weight / (weights_ + weight) : left_ * weight / weights_;
}

void CpuAccount::add(const Sample& sample) {
  constexpr double memory_seconds = 0.05;
  if (sample.interval <= 0) {
    return;
  }
  const std::size_t burst = 8 * sample.workers;
  const bool waiting = sample.backlog > burst || sample.overflowing;
  const double wanted = sample.time.on_cpu + (waiting ? sample.time.awaiting_cpu : 0);
  const Fading fading{sample.interval, memory_seconds};
  fading.follow(demand_, wanted / sample.interval);
  fading.follow(events_per_second_, sample.offered / sample.interval);
  fading.follow(backlogged_, waiting ? 1 : 0);
  // A stage with very many events gains nothing from prompt wake-ups, and pays a switch for each.
  light_ = demand_ < (light_ ? 0.9 : 0.6) && events_per_second_ < (light_ ? 50'000 : 25'000);
}

CpuProfile CpuAccount::cpu_profile() const {
  if (backlogged_ > 0.7) {
    return CpuProfile::backlogged;
  }
  return light_ ? CpuProfile::light : CpuProfile::heavy;
}

bool CpuAccount::worth_hedging() const {
  constexpr double shortest_event_seconds = 50e-6;
  return cpu_profile() == CpuProfile::light &&
         demand_ > shortest_event_seconds * events_per_second_ && demand_ > 0.02;
}

bool CpuAccount::over_budget(const Sample& sample, double cores) {
  constexpr double seconds_remembered = 0.05;
  const double limit = std::max(seconds_remembered, 2 * sample.interval) * cores;
  balance_ =
      std::clamp(balance_ + (cores * sample.interval) - sample.time.on_cpu, -4 * limit, limit);
  return balance_ < 0;
}

}  // namespace seda::controller
