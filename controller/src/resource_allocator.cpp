#include "seda/controller/resource_allocator.hpp"

#include <algorithm>
#include <cmath>

namespace seda::controller {

void ResourceAllocator::add_stage(double weight, std::size_t min_workers) {
  members_.push_back({.threads = min_workers, .min_workers = min_workers});
  core_claims_.push_back({.weight = weight});
  thread_claims_.emplace_back();
  threads_ += min_workers;
  reserved_threads_ += min_workers;
}

void ResourceAllocator::set_threads(Member& member, std::size_t threads) {
  threads_ = threads_ - member.threads + threads;
  member.threads = threads;
}

std::size_t ResourceAllocator::free_threads() const {
  return max_threads_ - std::min(threads_, max_threads_);
}

void ResourceAllocator::observe(std::size_t stage, const Sample& sample) {
  Member& member = members_[stage];
  set_threads(member, sample.threads);
  if (sample.async) {
    member.account.add(sample);
    core_claims_[stage].demand = member.account.demand();
    return;
  }
  reserved_threads_ = reserved_threads_ - member.min_workers + sample.min_workers;
  member.min_workers = sample.min_workers;

  // Time lost to the throttle counts as waiting for a CPU.
  member.paused = member.throttle ? std::max(0.0, sample.worker_seconds() - sample.time.busy()) : 0;
  Sample unpaused = sample;
  unpaused.time.awaiting_cpu += member.paused;
  member.account.add(unpaused);
  const double demand = member.account.demand();
  member.wants_more_cpu = sample.backlog > 0 && demand > 0.8 * static_cast<double>(sample.workers);
  core_claims_[stage].demand =
      member.wants_more_cpu ? std::max(demand, static_cast<double>(sample.max_workers)) : demand;

  const std::size_t wanted =
      std::min(sample.max_workers, sample.workers * (sample.backlog > 0 ? 2 : 1));
  thread_claims_[stage].demand = static_cast<double>(wanted - std::min(wanted, sample.min_workers));
}

void ResourceAllocator::observe_idle(std::size_t stage, std::size_t threads) {
  set_threads(members_[stage], threads);
  members_[stage].throttle.reset();
  members_[stage].hedged = false;
  core_claims_[stage].demand = thread_claims_[stage].demand = 0;
}

void ResourceAllocator::divide() {
  core_shares_ = {cores_, core_claims_};
  thread_shares_ = {static_cast<double>(max_threads_ - std::min(reserved_threads_, max_threads_)),
                    thread_claims_};
  any_hedged_ = std::ranges::any_of(members_, &Member::hedged);
  top_unmet_weight_ = 0;
  for (const Claimant& claim : core_claims_) {
    if (claim.weight > top_unmet_weight_ && claim.demand > 0.9 * core_shares_.share(claim)) {
      top_unmet_weight_ = claim.weight;
    }
  }
}

void ResourceAllocator::apply(std::size_t stage, Sample& sample) {
  Member& member = members_[stage];
  const Claimant& claim = core_claims_[stage];
  const double cores = core_shares_.share(claim);
  if (sample.async) {  // One thread of an async stage is its dispatcher, which runs no handler.
    sample.cores = std::min(cores_, static_cast<double>(sample.threads - 1));
    return;
  }
  sample.time.awaiting_cpu += member.paused;
  // Stages of equal weight get equal numbers of threads, and the kernel shares the CPU among them.
  // A stage is throttled only to make room for one of greater weight, and never if its minimum is
  // above one worker.
  const bool pauses = member.account.over_budget(sample, cores) &&
                      claim.weight < top_unmet_weight_ && sample.backlog > 0 &&
                      sample.min_workers == 1;
  member.throttle = pauses ? std::optional{static_cast<std::size_t>(cores)} : std::nullopt;
  // Beside other threads, one thread cannot fill a whole core. So a share at or just under a whole
  // number counts as one core more than that number.
  sample.cores = std::clamp(std::ceil(cores + 0.25), std::min(1.0, cores_), cores_);

  // A stage may take the threads that are free, but keeps only its share once others want them too.
  const auto share = static_cast<std::size_t>(thread_shares_.share(thread_claims_[stage]));
  const std::size_t most = std::min(member.min_workers + share, member.threads + free_threads());
  sample.max_workers = std::max(sample.min_workers, std::min(sample.max_workers, most));

  // Beside busy threads, the kernel now and then keeps a waking thread waiting for a whole timer
  // tick, and again after the thread has caught up. It seldom delays two threads at once, so a
  // hedged stage wakes two.
  member.hedged = top_unmet_weight_ > 0 && member.account.worth_hedging() && sample.max_workers > 1;
  sample.min_workers = std::max<std::size_t>(sample.min_workers, member.hedged ? 2 : 1);
}

CpuProfile ResourceAllocator::cpu_profile(std::size_t stage) const {
  const Member& member = members_[stage];
  const CpuProfile own = member.account.cpu_profile();
  return own == CpuProfile::backlogged && member.wants_more_cpu && any_hedged_ ? CpuProfile::hogging
                                                                               : own;
}

std::size_t ResourceAllocator::grant(std::size_t stage, std::size_t workers) {
  Member& member = members_[stage];
  const std::size_t granted = std::min(workers, member.threads + free_threads());
  set_threads(member, std::max(member.threads, granted));
  return granted;
}

}  // namespace seda::controller
