#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "seda/controller/controller.hpp"

namespace test {

enum class Noise : std::uint8_t { none, exponential, heavy_tailed };

// What a simulated handler does with each event: it burns CPU, then sleeps.
struct Work {
  double cpu = 0;
  double sleep = 0;
  double slots = 0;   // How many events can sleep at once; 0 for any number.
  double thrash = 0;  // With n events inside, the sleep grows by 1 + (n / thrash)^2.
  Noise noise = Noise::none;
  double fails_above = 0;  // With more events than this inside, a new one fails at once.

  // Events a second with a fixed pool that is never short of events.
  [[nodiscard]] double throughput(double workers, double cores) const;
};

// A chain of stages in virtual time, each sized by a real controller. The cores go to the events
// that began first.
class Plant {
 public:
  static constexpr double flood = std::numeric_limits<double>::infinity();

  struct Stage {
    Work work;
    std::unique_ptr<seda::Controller> controller;
    std::size_t workers = 1;
    std::size_t max_workers = 256;
    std::size_t peak = 1;
    int resizes = 0;
    std::size_t backlog = 0;
  };

  Plant(const std::vector<Work>& works, double cores, unsigned seed);

  // Returns the events a second that left the last stage.
  double run(double seconds, double arrivals_per_second = flood);

  Stage& stage(std::size_t index = 0) { return lanes_.at(index).stage; }

 private:
  enum class Phase : std::uint8_t { burning, awaiting_slot, sleeping, blocked };

  struct Job {
    Phase phase;
    double left;  // Of CPU time while burning, and of sleep while sleeping.
    double sleep;
    double began;
    bool failed;
    bool on_core = false;
  };

  struct Lane {
    Stage stage;
    std::vector<Job> jobs;
    seda::Sample sample;
  };

  void tick(double arrivals_per_second);
  void settle(std::size_t index);
  bool finish(std::size_t index, Job& job);
  Job begin(const Lane& lane);
  static void spend(Job& job, double seconds, seda::WorkerTime& time);
  double advance(double most);
  void decide(Lane& lane) const;

  std::vector<Lane> lanes_;
  double cores_;
  std::mt19937 random_;
  double now_ = 0;
  double arrived_ = 0;
  double delivered_ = 0;
};

}  // namespace test
