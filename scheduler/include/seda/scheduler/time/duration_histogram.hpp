#pragma once

#include <cstdint>
#include <memory>

#include "seda/scheduler/time/clock.hpp"
#include "seda/scheduler/time/distribution.hpp"

namespace seda::scheduler {

// Durations from 100 ns to about a day, in bins that are 12% wide. Not thread-safe.
class DurationHistogram {
 public:
  DurationHistogram();
  DurationHistogram(const DurationHistogram&) = delete;
  DurationHistogram& operator=(const DurationHistogram&) = delete;
  ~DurationHistogram();

  void add(Duration duration, std::int64_t times);

  // Zero while the histogram is empty.
  [[nodiscard]] Duration quantile(double fraction) const;
  [[nodiscard]] Distribution distribution() const;

 private:
  struct Bins;
  std::unique_ptr<Bins> bins_;
};

}  // namespace seda::scheduler
