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

  // What one of them could have, which for one that wants less than its share is more than it
  // wants.
  [[nodiscard]] double share(const Claimant& claimant) const;

 private:
  double left_ = 0;     // After the claims that are met in full.
  double weights_ = 0;  // Of the others.
};

// How a stage uses the CPU, which decides how its threads should take turns on it.
enum class Temper : std::uint8_t {
  light,  // A trickle of short events, which a neighbour's whole time slice would delay.
  heavy,
  backlogged,  // Its events have waited long already, so none is in a hurry.
  hogging,     // Backlogged, and keeping its workers on the CPU beside a light stage.
};

// One stage's standing in the sharing of the CPU.
class CpuAccount {
 public:
  void add(const Sample& sample);

  // In cores: what it uses, or what it would use if events are waiting for a CPU.
  [[nodiscard]] double demand() const { return demand_; }

  [[nodiscard]] Temper temper() const;

  // Whether it is light, and its events are long enough for a second wake-up to cost little.
  [[nodiscard]] bool worth_hedging() const;

  // Holds the stage to `cores`, which may be a fraction. True if it must pause until the next
  // sample.
  bool overdrawn(const Sample& sample, double cores);

 private:
  double demand_ = 0;
  double events_per_second_ = 0;
  double backlogged_ = 0;  // The share of the recent past in which it was.
  double balance_ = 0;     // In seconds of CPU time.
  bool light_ = false;
};

}  // namespace seda::controller
