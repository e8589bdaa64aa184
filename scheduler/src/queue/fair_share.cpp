#include "seda/scheduler/queue/fair_share.hpp"

#include <algorithm>

namespace seda::scheduler {

void FairShare::note_waiting(const Edge& edge) {
  constexpr int ticks = 2;
  if (const auto known = std::ranges::find(rivals_, &edge, &Rival::edge); known != rivals_.end()) {
    known->ticks_left = ticks;
    return;
  }
  const auto last = std::ranges::min_element(rivals_, {}, &Rival::served);
  rivals_.push_back({&edge, last != rivals_.end() ? last->served : 0, ticks});
}

void FairShare::tick() {
  for (Rival& rival : rivals_) {
    --rival.ticks_left;
  }
  std::erase_if(rivals_, [](const Rival& rival) { return rival.ticks_left == 0; });
}

void FairShare::note_served(const Edge& edge, std::int64_t events) {
  if (const auto own = std::ranges::find(rivals_, &edge, &Rival::edge); own != rivals_.end()) {
    own->served += events;
    for (Rival& rival : rivals_) {
      rival.served = std::max(rival.served, own->served - most_lag_);
    }
  }
}

std::int64_t FairShare::lead(const Edge& first, const Edge& second) const {
  const auto a = std::ranges::find(rivals_, &first, &Rival::edge);
  const auto b = std::ranges::find(rivals_, &second, &Rival::edge);
  return a != rivals_.end() && b != rivals_.end() ? a->served - b->served : 0;
}

std::int64_t FairShare::total_lead(const Edge& edge) const {
  const auto own = std::ranges::find(rivals_, &edge, &Rival::edge);
  std::int64_t total_lead = 0;
  for (auto rival = rivals_.begin(); own != rivals_.end() && rival != rivals_.end(); ++rival) {
    total_lead += std::max<std::int64_t>(own->served - rival->served, 0);
  }
  return total_lead;
}

}  // namespace seda::scheduler
