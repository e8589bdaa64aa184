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

// A stage with a queue and a handler. What brings the two together is left to its kinds.
class QueueNode : public Node {
 public:
  [[nodiscard]] const std::shared_ptr<scheduler::Queue>& queue() const { return queue_; }

  Handler& handler() { return *handler_; }

  // As they were at the start. The next three are as they are now.
  [[nodiscard]] const StageOptions& options() const { return options_; }
  [[nodiscard]] double weight() const { return weight_.load(); }
  [[nodiscard]] double rate() const { return place_.pacer.rate(); }
  [[nodiscard]] Duration timeout() const { return place_.timeout.load(); }

  // Throws GraphError if the stage cannot have it. Else returns the threads that it would then
  // need.
  [[nodiscard]] std::size_t check(const StageTuning& tuning);
  virtual void tune(const StageTuning& tuning);

  void end_input() override { queue_->stop_filling_batches(); }
  [[nodiscard]] bool running() override;
  [[nodiscard]] StageReport report() override;
  [[nodiscard]] Pulse pulse() const override;
  void look_after(TimePoint now) override;

  // For the supervisor. See scheduler::Pool.
  virtual std::size_t resize(std::size_t workers) = 0;
  virtual void set_throttle(std::optional<std::size_t> /*workers*/) {}
  virtual void set_time_slice(scheduler::TimeSlice /*slice*/) {}

  [[nodiscard]] std::optional<scheduler::Outcome> broken() const override {
    return failure_reporter_.broken();
  }

  // Fires the handlers' stop token, and so runs their callbacks.
  void interrupt() const { place_.stop.request_stop(); }

  // Whether an event has been in the handler, or waiting for it, for that long.
  [[nodiscard]] bool has_event_older_than(Duration age);

  // The steps of a stop, for the supervisor only, once the queue is frozen. See Cutoff.
  virtual void overtake_slow_events() = 0;
  virtual void give_up_order() = 0;
  void sweep(scheduler::Outcome outcome);
  [[nodiscard]] bool swept_clean() override;
  void write_off() override;
  [[nodiscard]] std::size_t count_remains() override {
    return static_cast<std::size_t>(queue_->written_off());
  }
  void discard_remains() override { queue_->discard_written_off(); }

 protected:
  QueueNode(StagePlan& plan, PipelineContext& pipeline);

  StageContext& place() { return place_; }
  Emitter& leftovers();

  [[nodiscard]] virtual std::size_t least_threads_with(Workers workers) const = 0;
  virtual void on_swept(const scheduler::Run& run) = 0;

  // Ends the stage's threads once they have nothing in hand.
  virtual void dismiss() = 0;

  // To be called by a thread that has begun to work.
  void note_activity();

  // What is known without a look at the threads.
  Sample sample_queue(Duration interval);

  // The last call of a handler, on the context's thread.
  void flush(Handler& handler, WorkerContext& context);

  // Once every event has ended and every flush has been made.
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
  StageContext place_;
  std::atomic<double> weight_;
  std::atomic<bool> unflushed_;
  std::atomic<bool> woken_{false};  // Since the last sample.

  // For events that leave by `failed` without having met a worker.
  std::mutex rejects_mutex_;
  scheduler::Stopwatch rejects_blocked_;
  std::optional<Emitter> rejects_;

  // The supervisor's own.
  Sampler sampler_;
  scheduler::Stopwatch never_blocked_;
  std::optional<Emitter> leftovers_;
};

}  // namespace seda::detail
