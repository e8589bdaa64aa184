#include "seda/controller/admission.hpp"

#include <algorithm>

#include "seda/controller/fading.hpp"

namespace seda::controller {

std::optional<double> Admission::limit(const Sample& sample, double most_per_second) {
  const auto workers = static_cast<double>(sample.workers);
  // The averages fade by events and not by time, so that they suit any speed and survive an idle
  // spell. But they span at least a quarter of the target, so that one bad moment turns no events
  // away.
  const double by_events = sample.ended() / std::max(20.0, 4 * workers);
  const Fading fading{std::min(by_events, 4 * sample.interval / target_), 1};
  fading.add(ended_, sample.ended());
  fading.add(busy_, sample.time.busy());
  silence_ = sample.ended() == 0 && sample.backlog > 0 ? silence_ + sample.interval : 0;

  const bool all_busy = sample.time.busy() >= 0.9 * sample.worker_seconds();
  if (silence_ >= target_ && all_busy) {
    return 0;
  }
  if (ended_ == 0 || busy_ == 0) {
    return std::nullopt;
  }
  const double per_second = std::min(workers * ended_ / busy_, most_per_second);
  // An event that finds a free worker does not wait at all.
  const double free_workers =
      per_second < most_per_second ? workers - static_cast<double>(sample.in_flight) : 0;
  return std::max({1.0, per_second * target_, free_workers});
}

}  // namespace seda::controller
