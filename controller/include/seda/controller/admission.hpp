#pragma once

#include <optional>

#include "seda/controller/sample.hpp"

namespace seda::controller {

// Works out how many events a queue may hold if none is to wait longer than a target.
class Admission {
 public:
  explicit Admission(double target_seconds) : target_{target_seconds} {}

  // Returns nothing until the stage has shown how fast it is, or that it has stalled.
  // `most_per_second` is the stage's rate limit, or infinity.
  std::optional<double> limit(const Sample& sample, double most_per_second);

 private:
  double target_;
  double ended_ = 0;  // Fades together with `busy_`.
  double busy_ = 0;
  double silence_ = 0;  // Seconds for which events have waited and none has ended.
};

}  // namespace seda::controller
