#pragma once

#include <span>
#include <vector>

#include "seda/controller/sample.hpp"

namespace seda::controller {

struct Claimant {
  double weight = 1;
  double demand = 0;
};

// Divides `total` by weight, and lends what one does not want to the others. Returns what each
// could have, which for one that wants less than its share is more than it wants.
std::vector<double> share_out(double total, std::span<const Claimant> claimants);

// One stage's standing in the sharing of the CPU.
class CpuAccount {
 public:
  void add(const Sample& sample);

  // In cores: what it uses, or what it would use if events are waiting for a CPU.
  [[nodiscard]] double demand() const { return demand_; }

  // Whether it handles a trickle of short events, which a neighbour's whole time slice would delay.
  [[nodiscard]] bool light() const { return light_; }

  // Holds the stage to `cores`, which may be a fraction. True if it must pause until the next
  // sample.
  bool overdrawn(const Sample& sample, double cores);

 private:
  double demand_ = 0;
  double events_per_second_ = 0;
  double balance_ = 0;  // In seconds of CPU time.
  bool light_ = false;
};

}  // namespace seda::controller
