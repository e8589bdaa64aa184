#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "seda/controller/sharing.hpp"

namespace seda::detail {

// Shares the cores and the threads of a pipeline between its stages. Not thread-safe.
class Allotment {
 public:
  struct Member {
    double weight = 1;
    std::optional<Sample> sample;  // Nothing while the stage is idle.
    std::size_t threads = 0;
    std::size_t min_workers = 0;
    controller::CpuAccount account;
    bool paused = false;
  };

  Allotment(double cores, std::size_t max_threads) : cores_{cores}, max_threads_{max_threads} {}

  // Narrows `cores` and `max_workers` in each sample to the stage's share, and says who must pause.
  void apply(std::span<Member* const> members) const;

 private:
  void share_cores(std::span<Member* const> members) const;
  void share_threads(std::span<Member* const> members) const;

  double cores_;
  std::size_t max_threads_;
};

}  // namespace seda::detail
