#include "measurement.hpp"

#include <algorithm>
#include <cmath>

namespace seda::controller {

void Measurement::add(const Sample& sample) {
  workers_ = static_cast<double>(sample.workers);
  seconds_ += sample.interval;
  completed_ += sample.completed;
  failed_ += sample.failed;
  // A pool within its share of the cores waits for a CPU only because of other threads, and would
  // just lose its share by shrinking, so that wait is left out. A larger pool causes its own wait,
  // so there the wait counts.
  const double busy = sample.time.service() + sample.time.awaiting_cpu;
  const bool within_share = workers_ <= sample.cores && busy > 0;
  const double counted = within_share ? sample.time.service() / busy : 1;
  const Timings& timings = sample.timings;
  busy_ += counted * busy;
  oldest_ = std::max(oldest_, counted * sample.oldest_in_flight);
  timings_ +=
      {timings.events, counted * timings.sum, counted * counted * timings.squares, timings.runs};
}

// The standard deviation of the events' durations, over their mean.
double Measurement::variation() const {
  if (timings_.sum <= 0) {
    return 1;
  }
  const double mean = timings_.sum / timings_.events;
  return std::sqrt(std::max(0.0, (timings_.squares / timings_.events / (mean * mean)) - 1));
}

// Whether the events all take about the same time. Such events end in waves, so a count over a
// short window is far off, while their durations are exact. For other events the durations mislead:
// the long events have not ended yet, and behind an unfair lock they may never end.
bool Measurement::regular() const {
  const double beyond_chance = std::min(0.2, 0.04 * (timings_.runs - 1));
  return variation() < beyond_chance && oldest_ * timings_.runs <= 1.5 * timings_.sum;
}

double Measurement::rate_per_worker() const {
  if (completed_ <= 0) {
    return 0;
  }
  return regular() ? completed_ / ended() * timings_.events / timings_.sum
                   : completed_ / std::max(busy_, 1e-12);
}

double Measurement::error() const {
  const double runs = std::max(timings_.runs, 1.0);
  // Events that are in the handler together may be queueing for one resource. Their durations then
  // rise and fall together, and look steadier than the resource is.
  const double together = std::min(variation() * std::sqrt(workers_), 1.0);
  // A few runs say little about how much they vary, so take them for more variable than they look.
  const double spread =
      regular() ? together : std::max({variation(), together, 0.7}) * (1 + 4 / runs);
  return std::sqrt((spread * spread + failed_ / std::max(completed_, 1.0)) / runs);
}

bool Measurement::good_to(double tolerance) const {
  return ended() > 0 && (error() <= tolerance || timings_.runs >= 60 / tolerance);
}

}  // namespace seda::controller
