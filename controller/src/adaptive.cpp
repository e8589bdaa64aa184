#include "seda/controller/adaptive.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace seda {
namespace {

// Doubles the pool while events wait, cores are free and the last doubling paid.
class Adaptive final : public Controller {
 public:
  Decision decide(const Sample& sample) override {
    seconds_ += sample.interval;
    completed_ += sample.completed;
    time_ += sample.time;
    rest_ -= sample.interval;
    const auto workers = static_cast<double>(sample.workers);
    const bool stalled = sample.completed == 0 && sample.oldest_in_flight >= sample.interval;
    if (completed_ < 2 * workers && !(stalled && seconds_ >= sample.oldest_in_flight / 2)) {
      return {sample.workers};
    }
    const Decision decision = conclude(sample);
    seconds_ = completed_ = 0;
    time_ = {};
    return decision;
  }

  [[nodiscard]] bool at_knee() const override { return rest_ > 0; }

 private:
  Decision conclude(const Sample& sample) {
    const auto workers = static_cast<double>(sample.workers);
    const double rate = completed_ / seconds_;
    const std::size_t before = std::exchange(grown_from_, 0);
    const double runnable =
        std::ceil(sample.cores * time_.service() / std::max(time_.on_cpu, 1e-9) - 0.25);
    if (workers > 1.5 * runnable) {
      return {static_cast<std::size_t>(runnable), "the cores are busy"};
    }
    if (before != 0 && rate < 1.2 * rate_before_) {
      rest_ = 1;
      return {before, "more workers did not help"};
    }
    const bool saturated =
        sample.backlog > 0 && time_.busy() - time_.downstream > 0.8 * workers * seconds_;
    if (!saturated || rest_ > 0 || workers >= runnable || sample.workers >= sample.max_workers) {
      return {sample.workers};
    }
    grown_from_ = sample.workers;
    rate_before_ = rate;
    return {static_cast<std::size_t>(std::min(2 * workers, runnable)), "events are waiting"};
  }

  double seconds_ = 0;
  double completed_ = 0;
  WorkerTime time_;
  std::size_t grown_from_ = 0;
  double rate_before_ = 0;
  double rest_ = 0;
};

}  // namespace

ControllerFactory adaptive() {
  return [] { return std::make_unique<Adaptive>(); };
}

}  // namespace seda
