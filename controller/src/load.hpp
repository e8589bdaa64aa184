#pragma once

#include "seda/controller/sample.hpp"

namespace seda::controller {

// A stage's recent past, smoothed, and what follows from it without any trial.
class Load {
 public:
  void add(const Sample& sample);

  // The share of the workers' time that they spend blocked downstream.
  [[nodiscard]] double backpressure() const;

  // How many workers are inside the handler, on average.
  [[nodiscard]] double concurrency() const;

  // The workers that would serve the arrivals with headroom, or clear the backlog soon.
  [[nodiscard]] double demand(const Sample& sample) const;

  // The workers that the stage's share of the CPU can keep running.
  [[nodiscard]] double cpu_limit(const Sample& sample) const;

  // How long a handler usually takes. Zero until one has returned.
  [[nodiscard]] double usual_duration() const { return usual_duration_; }

  // Whether handlers have become much slower since mark_duration(), as they do under contention.
  [[nodiscard]] bool slowed() const { return usual_duration_ > 2 * shortest_duration_; }
  void mark_duration() { shortest_duration_ = usual_duration_; }

  // How long the workers have been busy without any event ending.
  [[nodiscard]] double silence() const { return silence_; }

 private:
  // Each fades by the same factor, so their ratios are recent averages.
  double seconds_ = 0;
  double offered_ = 0;
  WorkerTime time_;

  WorkerTime latest_;  // Fades faster, since a turn to burning CPU must be met at once.
  double usual_duration_ = 0;
  double shortest_duration_ = 0;
  double silence_ = 0;
};

}  // namespace seda::controller
