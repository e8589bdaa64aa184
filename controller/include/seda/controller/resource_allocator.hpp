#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "seda/controller/sharing.hpp"

namespace seda::controller {

// Shares the cores and the threads of a pipeline between its stages. Not thread-safe.
//
// In each round, call observe() for each stage that was sampled and observe_idle() for each idle
// one, then divide(), and then apply() for each sample. Other stages keep their earlier demands.
class ResourceAllocator {
 public:
  ResourceAllocator(double cores, std::size_t max_threads)
      : cores_{cores}, max_threads_{max_threads} {}

  // Stages are numbered in the order in which they are added.
  void add_stage(double weight, std::size_t min_workers);
  void set_weight(std::size_t stage, double weight) { core_claims_[stage].weight = weight; }

  void observe(std::size_t stage, const Sample& sample);
  void observe_idle(std::size_t stage, std::size_t threads);
  void divide();

  // Fits the sample's `cores` and bounds on workers to the stage's share, and decides whether to
  // throttle or hedge the stage.
  void apply(std::size_t stage, Sample& sample);

  // How many of the `workers` that a stage wants can have a thread. Those threads then count as
  // taken.
  std::size_t grant(std::size_t stage, std::size_t workers);

  // How many of the stage's workers may run until its next sample. Nothing if all may.
  [[nodiscard]] std::optional<std::size_t> throttle(std::size_t stage) const {
    return members_[stage].throttle;
  }

  // Whether the stage should wake two workers for an event, and let the first to run take it.
  [[nodiscard]] bool hedged(std::size_t stage) const { return members_[stage].hedged; }
  [[nodiscard]] CpuProfile cpu_profile(std::size_t stage) const;

 private:
  struct Member {
    std::size_t threads = 0;
    std::size_t min_workers = 0;
    CpuAccount account{};
    std::optional<std::size_t> throttle{};
    double paused = 0;  // The worker time that the throttle took in the last sample.
    bool hedged = false;
    // The stage keeps all its workers on the CPU, and would use more CPU if it had more workers.
    bool wants_more_cpu = false;
  };

  void set_threads(Member& member, std::size_t threads);
  [[nodiscard]] std::size_t free_threads() const;

  double cores_;
  std::size_t max_threads_;
  std::size_t threads_ = 0;
  std::size_t reserved_threads_ = 0;  // The sum of the minimums.

  std::vector<Member> members_;
  std::vector<Claimant> core_claims_;
  std::vector<Claimant> thread_claims_;  // For threads beyond each stage's minimum.
  Division core_shares_;
  Division thread_shares_;
  // The largest weight of a stage that wants nearly all of its share of the cores, or more. 0 if
  // there is no such stage.
  double top_unmet_weight_ = 0;
  bool any_hedged_ = false;
};

}  // namespace seda::controller
