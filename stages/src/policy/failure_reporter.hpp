#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/pipeline_context.hpp"
#include "seda/scheduler/queue/tally.hpp"
#include "seda/stages/detail/event_type.hpp"

namespace seda::detail {

// Makes sure that no event of one stage fails unnoticed. A failed event goes to `failed` or, if
// nothing reads that output, to the log at a limited rate. Thread-safe.
class FailureReporter {
 public:
  FailureReporter(std::string stage, const EventType& type, PipelineContext& pipeline)
      : stage_{std::move(stage)}, type_{type}, pipeline_{pipeline} {}

  struct Classification {
    scheduler::Outcome outcome = scheduler::Outcome::failed;
    bool transient = true;  // Another attempt might succeed.
  };

  // Decides the outcome of an event whose handler has thrown. May begin a stop.
  Classification classify(const std::exception_ptr& error, bool stop_requested);

  // Begins a stop, for an exception that belongs to no event.
  void report_outside_event(const std::exception_ptr& error);

  // `event` may be null, and `emitter` must hold its context. The fault's stage is filled in here.
  void report(Emitter& emitter, scheduler::Outcome outcome, Fault fault, void* event) noexcept;

  // The same for events that no handler has begun. Each moves the contexts out of the slots.
  void report(Emitter& emitter, scheduler::Outcome outcome, Fault fault,
              const scheduler::Slot& slot) noexcept;
  void report(Emitter& emitter, scheduler::Outcome outcome, const Fault& fault,
              const scheduler::Run& run);

  // Logs a message at the same limited rate as failures.
  void log(std::string_view message);

  // See Node::broken.
  [[nodiscard]] std::optional<scheduler::Outcome> broken() const;

  // Logs how many failures the rate limit has kept out of the log.
  void log_remainder();

  [[nodiscard]] const EventType& type() const { return type_; }
  [[nodiscard]] std::uint64_t unhandled() const { return unhandled_.load(); }

 private:
  void log(const Fault& fault, const void* event);
  bool may_log();
  void report_fatal(std::string_view what);

  const std::string stage_;
  const EventType type_;
  PipelineContext& pipeline_;
  std::atomic<std::uint64_t> unhandled_{0};
  std::atomic<std::uint64_t> unlogged_{0};
  std::atomic<bool> fatal_{false};
  std::atomic<bool> output_closed_{false};

  std::mutex mutex_;
  TimePoint log_clock_;  // Runs ahead of the real clock by one period for each recent line.
};

}  // namespace seda::detail
