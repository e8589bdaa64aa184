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

// Samples the stages, and applies what their controllers make of it. For the supervisor only.
class ControlLoop {
 public:
  // `log` must not block.
  ControlLoop(Topology& topology, Findings& findings, const PipelineOptions& options, LogSink log);

  // False if every stage with workers was idle.
  bool tick(TimePoint now, Duration interval, bool draining);

  // In place of a tick: draws no conclusion from the time since each stage's last sample.
  void pass_over(TimePoint now, Duration interval);

  // Samples every stage, whoever's turn it is.
  void last_tick(TimePoint now, Duration interval, bool draining);

  // Thread-safe. A worker that is long inside an event is still reported, if its stage goes on.
  void leave_stuck_stages_unreported() { reports_stuck_stages_ = false; }

 private:
  using Need = controller::SampleScheduler::Need;

  struct Watch {
    Node* node = nullptr;
    QueueNode* queue_node = nullptr;
    Duration unsampled{};
    int unsettled_samples = 0;    // How many more it needs in quick succession.
    double longest_reported = 0;  // The age of the oldest event that the log has told of.
    bool idle = true;
    bool behind = false;  // As of its last sample.
    controller::Patience patience;
    std::unique_ptr<Controller> controller;
    std::optional<controller::Admission> admission;
  };

  struct Taken {
    std::size_t stage;
    Sample sample;
  };

  bool take_pulses(TimePoint now, Duration interval);
  [[nodiscard]] Need need_of(std::size_t stage, Pulse pulse) const;
  void attend(std::span<const std::size_t> stages, TimePoint now, Duration interval, bool draining);
  void steer(std::size_t stage, const Sample& sample, TimePoint now);
  void report_if_stuck(Watch& watch, const Sample& sample);
  void resize(std::size_t stage, const Sample& sample, TimePoint now);
  bool memory_is_short(TimePoint now);

  const LogSink log_;
  const double stuck_after_;
  std::atomic<bool> reports_stuck_stages_{true};
  Findings& findings_;
  controller::ResourceAllocator allocator_;
  controller::SampleScheduler sample_scheduler_;
  std::vector<Watch> watches_;
  std::vector<Need> needs_;
  std::vector<Taken> taken_;
  TimePoint memory_checked_;
  bool memory_short_ = false;
};

}  // namespace seda::detail
