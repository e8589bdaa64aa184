#pragma once

#include <optional>

#include "seda/controller/sample.hpp"

namespace seda::controller {

// Works out how many events may wait if none is to wait longer than a target.
class Admission {
 public:
  // `most_per_second` is a limit on the stage's rate, or infinity.
  Admission(double target_seconds, double most_per_second)
      : target_{target_seconds}, most_per_second_{most_per_second} {}

  // Nothing until the stage has shown how fast it is, or that it has stalled.
  std::optional<double> limit(const Sample& sample);

 private:
  double target_;
  double most_per_second_;
  double ended_ = 0;  // These two fade together.
  double busy_ = 0;
  double silence_ = 0;
};

}  // namespace seda::controller
