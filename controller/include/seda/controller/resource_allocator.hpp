#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "seda/controller/sharing.hpp"

namespace seda::controller {

// Shares the cores and the threads of a pipeline between its stages. Not thread-safe.
//
// In each round, tell it of the stages that were sampled or are idle, call divide(), and then
// apply() to each sample. The claims of the other stages stand as they were.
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

  // Fits `cores` and the bounds to the stage's share, and decides whether to throttle it.
  void apply(std::size_t stage, Sample& sample);

  // How many of the `workers` that a stage wants can have a thread. They then count as taken.
  std::size_t grant(std::size_t stage, std::size_t workers);

  // How many of its workers may run until its next sample, if the others must pause.
  [[nodiscard]] std::optional<std::size_t> throttle(std::size_t stage) const {
    return members_[stage].throttle;
  }

  // Whether the stage should wake two workers for an event, and let the first to run take it.
  [[nodiscard]] bool hedged(std::size_t stage) const { return members_[stage].hedged; }
  [[nodiscard]] Temper temper(std::size_t stage) const;

 private:
  struct Member {
    std::size_t threads = 0;
    std::size_t min_workers = 0;
    CpuAccount account{};
    std::optional<std::size_t> throttle{};
    double paused = 0;  // The time that the throttle took from its workers in the last sample.
    bool hedged = false;
    bool hungry = false;  // It keeps all its workers on the CPU, and would use more if it had more.
  };

  void set_threads(Member& member, std::size_t threads);
  [[nodiscard]] std::size_t free_threads() const;

  double cores_;
  std::size_t max_threads_;
  std::size_t threads_ = 0;
  std::size_t reserved_threads_ = 0;  // The sum of the minimums.

  std::vector<Member> members_;
  std::vector<Claimant> core_claims_;
  std::vector<Claimant> thread_claims_;  // Beyond each minimum.
  Division core_shares_;
  Division thread_shares_;
  double heaviest_in_want_ = 0;
  bool any_hedged_ = false;
};

}  // namespace seda::controller
