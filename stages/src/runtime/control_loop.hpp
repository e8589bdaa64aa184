#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "findings.hpp"
#include "graph/topology.hpp"
#include "seda/controller/admission.hpp"
#include "seda/controller/controller.hpp"
#include "seda/controller/resource_allocator.hpp"
#include "seda/controller/sample_scheduler.hpp"

namespace seda::detail {

// Samples the stages, and applies their controllers' decisions. For the supervisor only.
class ControlLoop {
 public:
  // `log` must not block.
  ControlLoop(Topology& topology, Findings& findings, const PipelineOptions& options, LogSink log);

  // False if every stage with workers was idle.
  bool tick(TimePoint now, Duration interval, bool draining);

  // Replaces a tick after a pause of the process: discards what each stage has measured since its
  // last sample.
  void skip_tick(TimePoint now, Duration interval);

  // Samples every stage that is not idle, whether or not its sample is due.
  void last_tick(TimePoint now, Duration interval, bool draining);

  // Thread-safe. Stops logging the stages whose verdict is `stuck`. A worker that spends long on
  // one event is still logged if the rest of its stage goes on.
  void leave_stuck_stages_unreported() { reports_stuck_stages_ = false; }

 private:
  using Need = controller::SampleScheduler::Need;

  struct StageState {
    Node* node = nullptr;
    QueueNode* queue_node = nullptr;
    Duration unsampled{};
    int unsettled_samples = 0;    // Samples still to be taken in quick succession, after a resize.
    double longest_reported = 0;  // The age of the oldest event that has been logged.
    bool idle = true;
    bool behind = false;  // As of its last sample.
    controller::StuckThreshold patience;
    std::unique_ptr<Controller> controller;
    std::optional<controller::Admission> admission;
  };

  struct StageSample {
    std::size_t stage;
    Sample sample;
  };

  bool poll_stages(TimePoint now, Duration interval);
  [[nodiscard]] Need need_of(std::size_t stage, WorkState work_state) const;
  void sample_stages(std::span<const std::size_t> stages, TimePoint now, Duration interval,
                     bool draining);
  void apply_decisions(std::size_t stage, const Sample& sample, TimePoint now);
  void report_if_stuck(StageState& state, const Sample& sample);
  void resize(std::size_t stage, const Sample& sample, TimePoint now);
  bool memory_is_short(TimePoint now);

  const LogSink log_;
  const double stuck_after_;
  std::atomic<bool> reports_stuck_stages_{true};
  Findings& findings_;
  controller::ResourceAllocator allocator_;
  controller::SampleScheduler sample_scheduler_;
  std::vector<StageState> stages_;
  std::vector<Need> needs_;
  std::vector<StageSample> samples_;
  TimePoint memory_checked_;
  bool memory_short_ = false;
};

}  // namespace seda::detail
