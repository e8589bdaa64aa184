#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "seda/controller/controller.hpp"
#include "seda/controller/resource_allocator.hpp"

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

// The smallest fixed pool that no other beats.
struct Best {
  double throughput = 0;
  double workers = 0;
};
Best best_fixed_pool(const Work& work, double cores);

// A graph of stages in virtual time, run by the real controllers and the real sharing of cores and
// threads. Events take turns on the cores.
class Plant {
 public:
  static constexpr double flood = std::numeric_limits<double>::infinity();

  struct Part {
    Work work;
    std::vector<std::size_t> inputs{};  // Earlier parts. With none, it takes the arrivals.
    double weight = 1;
  };

  struct Setup {
    std::vector<Part> parts;
    double cores = 2;
    unsigned seed = 1;
    std::size_t max_threads = 2048;
    bool schedstat = true;  // Without it, waits for a CPU are guessed from a few threads' states.
  };

  struct Stage {
    Work work;
    std::unique_ptr<seda::Controller> controller;
    std::size_t workers = 1;
    std::size_t peak = 1;
    int resizes = 0;
    std::size_t backlog = 0;
    double cores_used = 0;  // During the last run.
  };

  explicit Plant(const Setup& setup);
  Plant(const std::vector<Work>& chain, double cores, unsigned seed);

  // Returns the events a second that left the last stage.
  double run(double seconds, double arrivals_per_second = flood);

  Stage& stage(std::size_t index = 0) { return worker_contexts_.at(index).stage; }

 private:
  enum class Phase : std::uint8_t { burning, awaiting_slot, sleeping, blocked };

  // A run of `grain_` events.
  struct Job {
    Phase phase;
    double left;  // Of CPU time while burning, and of sleep while sleeping.
    double sleep;
    double began;
    bool failed;
    double queued;  // When it last began to wait for a core.
    double slice;   // What is left of its turn.
    bool on_core = false;

    [[nodiscard]] bool progresses() const { return on_core || phase == Phase::sleeping; }
  };

  struct WorkerContext {
    Stage stage;
    bool takes_arrivals = false;
    std::vector<std::size_t> readers{};
    std::vector<Job> jobs{};
    seda::Sample sample{};
  };

  void tick(double jobs_per_second);
  void admit(WorkerContext& worker_context, double jobs) const;
  void settle(std::size_t index);
  bool finish(WorkerContext& worker_context, Job& job);
  Job begin(const WorkerContext& worker_context);
  [[nodiscard]] double slice_of(const Work& work) const;
  void assign_cores();
  void spend(WorkerContext& worker_context, Job& job, double seconds) const;
  double advance(double most);
  void complete_sample(WorkerContext& worker_context);
  void guess_waits(WorkerContext& worker_context);
  void decide();

  std::vector<WorkerContext> worker_contexts_;
  double cores_;
  bool schedstat_;
  double grain_ = 1;  // Short events move in runs, which also keeps the simulation quick.
  seda::controller::ResourceAllocator allocator_;
  std::mt19937 random_;
  std::vector<Job*> burning_;
  double now_ = 0;
  double arrived_ = 0;
  double delivered_ = 0;
};

}  // namespace test
