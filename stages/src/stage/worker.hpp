#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "policy/failure_policy.hpp"
#include "policy/reorder.hpp"
#include "seda/stages/detail/handler.hpp"

namespace seda::detail {

// Takes one run after another through a stage's handler. Not thread-safe, but the watchdog may pass
// the Worker to an heir thread while its own thread is stuck: see Attempt.
class Worker final : FailureSink {
 public:
  // `reorder` is null unless the stage is ordered.
  Worker(StageContext& stage, Handler& handler, Reorder* reorder, scheduler::Stopwatch& blocked);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() = default;

  // Ends the previous claim. Returns how many events it got.
  std::int64_t claim(std::int64_t most) { return failure_policy_.claim(most); }
  void end_claim() { stage_.queue.end_claim(context_.claim()); }

  // Handles the claimed run, and returns the time at which it ended. Returns nothing if the thread
  // was stuck, and an heir has ended the run.
  std::optional<TimePoint> handle_run();

  // Claims a run even if the queue is paused, and fails its events. False if there is no run.
  bool refuse_next_run(const Fault& fault);

  // For the heir of a stuck thread: fails or postpones what is in the handler, and ends the run.
  void end_stuck_run();

  // Sends the output that an ordered stage holds behind events that a stop has swept away.
  void pass_over_skipped();

  WorkerContext& context() { return context_; }

 private:
  void fail(WorkerContext& context, void* event, HandlerError error) noexcept override;
  void log(std::string_view message) override { stage_.failure_reporter.log(message); }
  std::optional<HandlerError> screen(EventContext& event_context) override {
    return failure_policy_.screen(event_context);
  }
  [[nodiscard]] Duration timeout() const override { return failure_policy_.timeout(); }

  bool call_handler();
  bool call_for_each_event();
  bool call_with_token(const std::stop_token& own);
  void refuse_run(const Fault& fault);
  void begin_run();
  void end_run(bool may_wait = true);
  TimePoint account_for_run();

  StageContext& stage_;
  Handler& handler_;
  Reorder* const reorder_;
  WorkerContext context_;
  FailurePolicy failure_policy_;
  Reorder::Turn turn_;
  bool guarded_ = false;
  scheduler::Claim::Pin pin_;  // Set while the worker's thread is stuck.
};

}  // namespace seda::detail
