#pragma once

#include <cstdint>
#include <span>

#include "seda/controller/sample.hpp"

namespace seda::controller {

struct Claimant {
  double weight = 1;
  double demand = 0;
};

// Divides a total by weight, and lends what one claimant does not want to the others.
class Division {
 public:
  Division() = default;
  Division(double total, std::span<const Claimant> claimants);

  // The amount that a claimant could have. If the claimant wants less than its share, this is more
  // than its demand.
  [[nodiscard]] double share(const Claimant& claimant) const;

 private:
  double left_ = 0;     // What remains after the demands that are met in full.
  double weights_ = 0;  // The total weight of the other claimants.
};

// How a stage uses the CPU, which decides how its threads should take turns on it.
enum class CpuProfile : std::uint8_t {
  light,  // Few, short events, which a neighbour's whole time slice would delay.
  heavy,
  backlogged,  // Events have waited long already, so a prompt wake-up gains nothing.
  hogging,     // Backlogged, and keeping its workers on the CPU beside a light stage.
};

// Tracks one stage's use of the CPU, and its demand for more. Not thread-safe.
class CpuAccount {
 public:
  void add(const Sample& sample);

  // The cores that the stage uses. While it is backlogged, time waiting for a CPU counts as use.
  [[nodiscard]] double demand() const { return demand_; }

  [[nodiscard]] CpuProfile cpu_profile() const;

  // Whether the stage is light, and its events are long enough for a second wake-up to cost little.
  [[nodiscard]] bool worth_hedging() const;

  // Charges the sample's CPU time against a budget of `cores`, which may be a fraction. True if the
  // stage is over budget, and should pause until the next sample.
  bool over_budget(const Sample& sample, double cores);

 private:
  double demand_ = 0;
  double events_per_second_ = 0;
  double backlogged_ = 0;  // The share of the recent past in which the stage was backlogged.
  double balance_ = 0;     // The unused budget, in seconds of CPU time.
  bool light_ = false;
};

}  // namespace seda::controller
