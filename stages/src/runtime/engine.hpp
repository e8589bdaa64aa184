#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "conclusion.hpp"
#include "control_loop.hpp"
#include "graph/topology.hpp"
#include "pipeline_context.hpp"
#include "seda/scheduler/os/condition.hpp"
#include "shutdown.hpp"
#include "supervisor.hpp"

namespace seda::detail {

// Owns the parts of a running pipeline, and takes them from the start to the final report.
// Thread-safe.
class Engine final : PipelineContext {
 public:
  Engine(Blueprint& blueprint, PipelineOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  ~Engine() { join(); }

  void start();

  // Waits for every thread. The pipeline must have ended, or have failed to start.
  void join();

  void request_stop(Duration drain, Duration timeout);
  void request_stop(Duration timeout) { request_stop(timeout - (timeout / 10), timeout); }
  [[nodiscard]] Duration shutdown_timeout() const override { return shutdown_timeout_.load(); }

  // The final report, or nothing if `deadline` comes first.
  std::optional<Report> wait_until(TimePoint deadline);
  Report report();

  void tune(const PipelineTuning& tunings);

  // See Tap.
  void note_monitor() { control_loop_.leave_stuck_stages_unreported(); }
  std::vector<std::vector<scheduler::Activity>> activities();
  [[nodiscard]] int stack_signal() const { return stack_signal_; }

  // Whether the caller is one of this pipeline's threads, and so cannot wait for its end.
  [[nodiscard]] bool owns_this_thread() const;

  void allow_detaching() { may_detach_ = true; }
  [[nodiscard]] bool may_detach() const { return may_detach_ && cut_short_; }
  Journal& journal() override { return journal_; }

 private:
  [[nodiscard]] std::vector<scheduler::Queue*> queues_after(const Node& node) const override {
    return topology_.queues_after(node);
  }
  [[nodiscard]] bool feeds_only_closed_outputs(const Node& node) const override;
  [[nodiscard]] const scheduler::RunningClock& clock() const override { return clock_; }
  void enter_thread() override;
  void on_activity() override { supervisor_.on_activity(); }
  void on_finished() override { supervisor_.on_change(); }
  void on_fatal_error() override { request_stop(shutdown_timeout()); }
  void on_output_closed() override;

  void conclude();
  [[nodiscard]] std::size_t count_leftovers();
  void publish(Report report);
  [[nodiscard]] std::vector<std::string> losses(const Report& report) const;
  void join_stages();
  [[nodiscard]] std::size_t least_threads() const;
  Report compile_report(bool ended);
  void note_deferred_input(Report& report) const;

  scheduler::RunningClock clock_;
  std::atomic<Duration> shutdown_timeout_;
  const std::size_t max_threads_;
  const int stack_signal_;
  const TimePoint started_ = Clock::now();
  Journal journal_;
  Topology topology_;
  Findings findings_;
  BlockingTasks blocking_tasks_{"seda-blocking"};
  ControlLoop control_loop_;
  Shutdown shutdown_;
  Conclusion conclusion_{*this, topology_, shutdown_, blocking_tasks_};
  Supervisor supervisor_;
  std::atomic<bool> output_closed_{false};
  std::atomic<bool> short_slices_{false};
  std::atomic<bool> may_detach_{false};
  std::atomic<bool> cut_short_{false};  // If so, threads may still be in the user's code.

  std::mutex tuning_;

  std::mutex mutex_;
  scheduler::Condition ended_;
  std::optional<Report> final_report_;
};

}  // namespace seda::detail
