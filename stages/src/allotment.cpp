#include "allotment.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace seda::detail {

using controller::Claimant;

void Allotment::apply(std::span<Member* const> members) const {
  share_cores(members);
  share_threads(members);
}

// Between equal weights, equal numbers of threads let the kernel do the sharing. A stage pauses
// only to make room for a heavier one that is short of CPU, and never if its user has chosen its
// minimum.
void Allotment::share_cores(std::span<Member* const> members) const {
  std::vector<Claimant> claims;
  claims.reserve(members.size());
  for (Member* member : members) {
    double demand = 0;
    if (auto& sample = member->sample) {
      if (member->paused) {
        sample->time.awaiting_cpu += std::max(
            0.0, (static_cast<double>(sample->workers) * sample->interval) - sample->time.busy());
      }
      member->account.add(*sample);
      demand = member->account.demand();
      // One that keeps all its workers on the CPU would use more if it had more.
      const bool hungry =
          sample->backlog > 0 && demand > 0.8 * static_cast<double>(sample->workers);
      demand = hungry ? std::max(demand, static_cast<double>(sample->max_workers)) : demand;
    }
    claims.push_back({member->weight, demand});
  }
  const std::vector<double> shares = controller::share_out(cores_, claims);
  double heaviest_in_want = 0;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (claims[i].demand > 0.9 * shares[i]) {
      heaviest_in_want = std::max(heaviest_in_want, claims[i].weight);
    }
  }
  for (std::size_t i = 0; i < members.size(); ++i) {
    Member& member = *members[i];
    member.paused = false;
    if (auto& sample = member.sample) {
      member.paused = member.account.overdrawn(*sample, shares[i]) &&
                      member.weight < heaviest_in_want && sample->backlog > 0 &&
                      sample->min_workers == 1;
      // A thread cannot fill a whole core beside the others, so a share near a whole gets one more.
      sample->cores = std::clamp(std::ceil(shares[i] + 0.25), std::min(1.0, cores_), cores_);
    }
  }
}

// A stage may take the threads that are free, but keeps only its share once others want them too.
void Allotment::share_threads(std::span<Member* const> members) const {
  auto spare = static_cast<double>(max_threads_);
  auto unused = static_cast<double>(max_threads_);
  std::vector<Claimant> claims;
  claims.reserve(members.size());
  for (const Member* member : members) {
    spare -= static_cast<double>(member->min_workers);
    unused -= static_cast<double>(member->threads);
    double beyond_min = 0;
    if (const auto& sample = member->sample) {
      const std::size_t wanted =
          std::min(sample->max_workers, sample->workers * (sample->backlog > 0 ? 2 : 1));
      beyond_min = static_cast<double>(wanted - std::min(wanted, member->min_workers));
    }
    claims.push_back({1, beyond_min});
  }
  const std::vector<double> shares = controller::share_out(std::max(spare, 0.0), claims);
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (auto& sample = members[i]->sample) {
      const double most =
          std::min(static_cast<double>(members[i]->min_workers) + shares[i],
                   static_cast<double>(members[i]->threads) + std::max(unused, 0.0));
      sample->max_workers = std::max(sample->min_workers,
                                     std::min(sample->max_workers, static_cast<std::size_t>(most)));
    }
  }
}

}  // namespace seda::detail
