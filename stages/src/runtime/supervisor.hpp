#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "control_loop.hpp"
#include "seda/scheduler/os/wakeup.hpp"
#include "shutdown.hpp"

namespace seda::detail {

// The one thread that supervises a pipeline. While any worker is awake it ticks: it frees stalled
// events, samples the stages and resizes their pools. Otherwise it sleeps, unless a stop is under
// way. It never runs a handler or waits for one.
class Supervisor {
 public:
  static constexpr Duration tick_period = std::chrono::milliseconds{10};

  Supervisor(Topology& topology, ControlLoop& control_loop, Shutdown& shutdown,
             scheduler::RunningClock& clock)
      : topology_{topology}, control_loop_{control_loop}, shutdown_{shutdown}, clock_{clock} {}

  // The supervisor's thread calls `on_start` first, and `on_end` once every stage has finished or
  // been written off.
  void start(std::function<void()> on_start, std::function<void()> on_end);
  void join();

  // Thread-safe. To be called after a worker has been counted as awake.
  void on_activity() {
    if (asleep_.load()) {
      wakeup_.notify();
    }
  }

  // Thread-safe. To be called when a stage has finished, or there is something else to do.
  void on_change() { wakeup_.notify(); }

 private:
  void run();
  bool tick(TimePoint now);
  void sleep_while_idle(TimePoint until);

  Topology& topology_;
  ControlLoop& control_loop_;
  Shutdown& shutdown_;
  scheduler::RunningClock& clock_;
  TimePoint last_tick_;
  Duration paused_at_last_tick_{};
  scheduler::Wakeup wakeup_;
  alignas(64) std::atomic<bool> asleep_{false};
  std::thread thread_;
};

}  // namespace seda::detail
