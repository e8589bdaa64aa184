#pragma once

#include "seda/controller/sample.hpp"

namespace seda::controller {

// Estimates the throughput at one pool size, from samples that were all taken at that size.
class Measurement {
 public:
  void add(const Sample& sample);

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] double ended() const { return completed_ + failed_; }

  // Successful events per second for each worker that is kept busy. Time spent idle or blocked
  // downstream does not lower the rate, and fast failures do not raise it.
  [[nodiscard]] double rate_per_worker() const;

  // The standard error of that rate, as a fraction of it.
  [[nodiscard]] double error() const;

  // Whether the error is within `tolerance`, or so many events were seen that it never will be.
  [[nodiscard]] bool good_to(double tolerance) const;

 private:
  [[nodiscard]] double variation() const;
  [[nodiscard]] bool regular() const;

  double workers_ = 1;
  double seconds_ = 0;
  double completed_ = 0;
  double failed_ = 0;
  double busy_ = 0;
  double oldest_ = 0;
  Timings timings_;
};

}  // namespace seda::controller
