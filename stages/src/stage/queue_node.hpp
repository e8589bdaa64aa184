#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "node.hpp"
#include "runtime/sampler.hpp"
#include "seda/scheduler/os/time_slice.hpp"
#include "stage_context.hpp"

namespace seda::detail {

// A stage with a queue and a handler. WorkerNode and AsyncNode bring the events to the handler.
class QueueNode : public Node {
 public:
  [[nodiscard]] const std::shared_ptr<scheduler::Queue>& queue() const { return queue_; }

  Handler& handler() { return *handler_; }

  // options() are as they were at the start. The next three follow tune().
  [[nodiscard]] const StageOptions& options() const { return options_; }
  [[nodiscard]] double weight() const { return weight_.load(); }
  [[nodiscard]] double rate() const { return stage_.pacer.rate(); }
  [[nodiscard]] Duration timeout() const { return stage_.timeout.load(); }

  // Throws GraphError if the tuning is invalid. Otherwise returns the least number of threads that
  // the stage would then need.
  [[nodiscard]] std::size_t check(const StageTuning& tuning);
  virtual void tune(const StageTuning& tuning);

  void end_input() override { queue_->stop_filling_batches(); }
  [[nodiscard]] bool running() override;
  [[nodiscard]] StageReport report() override;
  [[nodiscard]] WorkState work_state() const override;
  void supervise(TimePoint now) override;

  // For the supervisor. See scheduler::Pool.
  virtual std::size_t resize(std::size_t workers) = 0;
  virtual void set_throttle(std::optional<std::size_t> /*workers*/) {}
  virtual void set_time_slice(scheduler::TimeSlice /*slice*/) {}

  [[nodiscard]] std::optional<scheduler::Outcome> broken() const override {
    return failure_reporter_.broken();
  }

  // Fires the handlers' stop token, and so runs their callbacks.
  void interrupt() const { stage_.stop.request_stop(); }

  // Whether an event has been in the handler, or waiting for it, for at least `age`.
  [[nodiscard]] bool has_event_older_than(Duration age);

  // The steps of a stop, for the supervisor only, once the queue is frozen. See Cutoff.
  virtual void overtake_slow_events() = 0;
  virtual void give_up_order() = 0;
  void sweep(scheduler::Outcome outcome);
  [[nodiscard]] bool swept_clean() override;
  void write_off() override;
  [[nodiscard]] std::size_t count_leftovers() override {
    return static_cast<std::size_t>(queue_->written_off());
  }
  void discard_leftovers() override { queue_->discard_written_off(); }

 protected:
  QueueNode(StagePlan& plan, PipelineContext& pipeline);

  StageContext& stage() { return stage_; }
  Emitter& supervisor_emitter();

  [[nodiscard]] virtual std::size_t least_threads_with(Workers workers) const = 0;
  virtual void on_swept(const scheduler::Run& run) = 0;

  // Ends the stage's threads once they hold no events.
  virtual void dismiss() = 0;

  // To be called by a thread that has begun to work.
  void note_activity();

  // The part of a sample that needs nothing from the threads.
  Sample sample_queue(Duration interval);

  // Calls the handler's flush, on the thread that uses `context`.
  void flush(Handler& handler, WorkerContext& context);

  // Finishes the stage, once every event has ended and every flush has been made.
  void close_down();

 private:
  [[nodiscard]] bool awaits_keys() const;
  [[nodiscard]] bool awaits_retries() const;
  void reject(scheduler::Run run);

  const Discipline discipline_;
  const StageOptions options_;
  const std::unique_ptr<Handler> handler_;
  FailureReporter failure_reporter_;
  const std::shared_ptr<scheduler::Queue> queue_;
  StageContext stage_;
  std::atomic<double> weight_;
  std::atomic<bool> unflushed_;
  std::atomic<bool> woken_{false};  // Since the last sample.

  // For events that leave by `failed` without having met a worker.
  std::mutex rejects_mutex_;
  scheduler::Stopwatch rejects_blocked_;
  std::optional<Emitter> rejects_;

  // Used only by the supervisor.
  Sampler sampler_;
  scheduler::Stopwatch never_blocked_;
  std::optional<Emitter> supervisor_emitter_;
};

}  // namespace seda::detail
