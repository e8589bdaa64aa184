#pragma once

#include "seda/controller/sample.hpp"

namespace seda::controller {

// Smooths a stage's recent samples, and estimates what can be known without trying other sizes.
class Load {
 public:
  void add(const Sample& sample);

  // Forgets the handler's mix of CPU time and sleep.
  void forget_mix() { steady_mix_ = latest_mix_ = {}; }

  // The share of the workers' time that they spend blocked downstream.
  [[nodiscard]] double backpressure() const;

  // How many workers are inside the handler, on average.
  [[nodiscard]] double concurrency() const;

  // The workers that would serve the arrivals with headroom, or clear the backlog soon.
  [[nodiscard]] double demand(const Sample& sample) const;

  // The workers that the stage's share of the CPU can keep running.
  [[nodiscard]] double cpu_limit(const Sample& sample) const;

  // Whether the stage uses nearly all of its share of the CPU.
  [[nodiscard]] bool fills_cores(const Sample& sample) const {
    return time_.on_cpu > 0.85 * sample.cores * seconds_;
  }

  // How long a handler usually takes. Zero until one has returned.
  [[nodiscard]] double usual_duration() const { return usual_duration_; }

  // About the longest that one of the last hundred runs took.
  [[nodiscard]] double longest_run() const { return longest_run_; }

  // Whether handlers have become much slower since mark_duration(), as they do under contention.
  [[nodiscard]] bool slowed() const { return steady_duration_ > 2 * baseline_duration_; }
  void mark_duration() { baseline_duration_ = steady_duration_; }

  // How long the workers have been busy without any event ending.
  [[nodiscard]] double silence() const { return silence_; }

 private:
  void add(const Timings& timings);

  // These fade together.
  double seconds_ = 0;
  double offered_ = 0;
  WorkerTime time_;

  // The handler's mix of CPU time and sleep. `steady_mix_` spans enough events to smooth out their
  // noise. `latest_mix_` fades fast, since a handler that starts to burn CPU needs a quick answer.
  WorkerTime steady_mix_;
  WorkerTime latest_mix_;

  double usual_duration_ = 0;
  double steady_duration_ = 0;
  double baseline_duration_ = 0;
  double longest_run_ = 0;
  double runs_ = 0;
  double silence_ = 0;
};

}  // namespace seda::controller
