#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "async_dispatcher.hpp"
#include "stage/queue_node.hpp"

namespace seda::detail {

// A stage whose handler is a coroutine. Its controller sizes the number of events in flight as it
// would a pool. The node adds an I/O thread when the existing ones are busy.
class AsyncNode final : public QueueNode {
 public:
  AsyncNode(StagePlan& plan, PipelineContext& pipeline);
  AsyncNode(const AsyncNode&) = delete;
  AsyncNode& operator=(const AsyncNode&) = delete;
  ~AsyncNode() override { end_threads(); }

  void start() override;
  void join() override { end_threads(); }
  void tune(const StageTuning& tuning) override;
  [[nodiscard]] StageReport report() override;
  std::vector<scheduler::Activity> activities() override;
  [[nodiscard]] std::size_t least_threads() override;
  [[nodiscard]] std::size_t threads() const override { return finished() ? 0 : io_.size() + 1; }
  [[nodiscard]] WorkState work_state() const override;
  Sample sample(TimePoint now, Duration interval) override;
  std::size_t resize(std::size_t workers) override;
  void overtake_slow_events() override { dispatcher_->overtake_slow_events(); }
  void give_up_order() override;

 private:
  [[nodiscard]] std::size_t least_threads_with(Workers workers) const override {
    return workers.min + 1;
  }
  void on_swept(const scheduler::Run& /*run*/) override { dispatcher_->note_sweep(); }
  void dismiss() override;

  void end_threads();
  void size_io_pool(const WorkerTime& time, double seconds);

  IoPool io_;
  std::unique_ptr<AsyncDispatcher> dispatcher_;  // Made in start(), once the outputs have readers.
  std::thread thread_;

  std::mutex mutex_;
  Workers io_bounds_;
  Workers in_flight_;
  std::size_t peak_ = 0;

  // Used only by the supervisor.
  const double cores_;
  Duration blocked_{};
  double io_load_ = 0;
};

}  // namespace seda::detail
