#pragma once

#include <cmath>

namespace seda::controller {

// One step of exponential decay, which multiplies the weight of the past by exp(-step / memory).
// `step` and `memory` have the same unit, such as seconds or events.
//
// Totals that fade together stay in proportion, so their ratios are recent averages.
class Fading {
 public:
  Fading(double step, double memory) : kept_{std::exp(-step / memory)} {}

  template <class... Totals>
  void fade(Totals&... totals) const {
    ((totals *= kept_), ...);
  }

  template <class Total>
  void add(Total& total, const Total& latest) const {
    fade(total);
    total += latest;
  }

  // Moves an average towards the value that held during the step.
  void follow(double& average, double latest) const {
    average = std::lerp(average, latest, 1 - kept_);
  }

 private:
  double kept_;
};

}  // namespace seda::controller
