#include "load.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "seda/controller/fading.hpp"

namespace seda::controller {
namespace {

constexpr double long_memory_seconds = 0.05;
constexpr double short_memory_seconds = 0.01;
constexpr double events_remembered = 100;
constexpr double headroom = 1.5;
constexpr double catch_up_seconds = 0.05;
constexpr double unlimited = std::numeric_limits<double>::infinity();

// How many workers the stage's cores can keep running, given the handler's mix of CPU time and
// sleep. Time spent waiting for a CPU is left out, or each growth would call for more. The sleeping
// workers get a margin, since workers do not take turns on the CPU evenly, least of all when few.
double workers_runnable(const WorkerTime& time, const Sample& sample) {
  if (time.on_cpu <= 0) {
    return time.awaiting_cpu > time.blocked ? static_cast<double>(sample.workers) : unlimited;
  }
  const double asleep = sample.cores * time.blocked / time.on_cpu;
  const double margin = std::clamp(1.5 * std::sqrt(asleep), asleep / 4, asleep);
  return std::max(1.0, std::ceil(sample.cores + asleep + margin - 0.4));
}

}  // namespace

void Load::add(const Sample& sample) {
  // A slow handler may burn CPU and sleep by turns, so the memory spans a whole event.
  const double least_memory = usual_duration_ * (silence_ > 0 ? 1 : 0.5);
  const auto over = [&](double memory) {
    return Fading{sample.interval, std::max(memory, least_memory)};
  };
  const Fading recent = over(long_memory_seconds);
  recent.add(seconds_, sample.interval);
  recent.add(offered_, sample.offered);
  recent.add(time_, sample.time);
  const double rounds = std::max(4.0, events_remembered / static_cast<double>(sample.workers));
  over(std::max(long_memory_seconds, rounds * steady_duration_)).add(steady_mix_, sample.time);
  over(short_memory_seconds).add(latest_mix_, sample.time);

  if (sample.timings.runs > 0) {
    add(sample.timings);
  }
  const bool silent = sample.ended() == 0 && sample.in_flight > 0;
  silence_ = silent ? std::min(silence_ + sample.interval, sample.oldest_in_flight) : 0;
}

void Load::add(const Timings& timings) {
  const double duration = timings.sum / timings.events;
  const auto average = [&](double last, double runs_remembered) {
    return std::lerp(last, duration,
                     timings.runs / (timings.runs + std::min(runs_, runs_remembered)));
  };
  usual_duration_ = average(usual_duration_, 4);
  steady_duration_ = average(steady_duration_, 24);
  runs_ += timings.runs;
  // The first events to end are the shortest, so they are no baseline.
  baseline_duration_ =
      runs_ < 8 ? steady_duration_ : std::min(baseline_duration_, steady_duration_);
  Fading{timings.runs, events_remembered}.fade(longest_run_);
  longest_run_ = std::max(longest_run_, timings.sum / timings.runs);
}

double Load::backpressure() const { return time_.downstream / std::max(time_.busy(), 1e-12); }

double Load::concurrency() const { return (time_.busy() - time_.downstream) / seconds_; }

double Load::demand(const Sample& sample) const {
  if (sample.overflowing) {
    return unlimited;  // What the senders would bring if they could is unknown.
  }
  const auto backlog = static_cast<double>(sample.backlog);
  const double duration = std::max(usual_duration_, silence_);
  return std::max(headroom * duration * offered_ / seconds_,
                  std::min(backlog * duration / catch_up_seconds,
                           backlog + static_cast<double>(sample.in_flight)));
}

// The latest mix is noisy, so it is used only if it gives a far lower limit than the steady mix.
double Load::cpu_limit(const Sample& sample) const {
  const double steady = workers_runnable(steady_mix_, sample);
  const double latest = workers_runnable(latest_mix_, sample);
  return (4 * latest) + 8 < steady ? latest : steady;
}

}  // namespace seda::controller
