#pragma once

#include <atomic>
#include <optional>

#include "per_worker_handlers.hpp"
#include "policy/watchdog.hpp"
#include "queue_node.hpp"
#include "seda/scheduler/pool/pool.hpp"
#include "worker.hpp"

namespace seda::detail {

// A stage whose handler is called by a pool of workers.
class WorkerNode final : public QueueNode {
 public:
  WorkerNode(StagePlan& plan, PipelineContext& pipeline);

  void start() override;
  void join() override;
  void tune(const StageTuning& tuning) override;
  [[nodiscard]] StageReport report() override;
  std::vector<scheduler::Activity> activities() override { return pool_.meter().activities(); }
  [[nodiscard]] std::size_t least_threads() override { return pool_.status().min; }
  [[nodiscard]] std::size_t threads() const override { return finished() ? 0 : pool_.threads(); }
  [[nodiscard]] bool has_stragglers() const override {
    return watchdog_.stuck() > 0 || (worker_handlers_ && worker_handlers_->making());
  }
  [[nodiscard]] WorkState work_state() const override;
  void supervise(TimePoint now) override;
  Sample sample(TimePoint now, Duration interval) override;
  std::size_t resize(std::size_t workers) override { return pool_.resize(workers); }
  void set_throttle(std::optional<std::size_t> workers) override { pool_.set_throttle(workers); }
  void set_time_slice(scheduler::TimeSlice slice) override { pool_.set_time_slice(slice); }
  void overtake_slow_events() override;
  void give_up_order() override;

 private:
  using Thread = scheduler::Pool::Thread;

  [[nodiscard]] std::size_t least_threads_with(Workers workers) const override {
    return workers.min;
  }
  void on_swept(const scheduler::Run& run) override;
  void dismiss() override { pool_.dismiss(); }

  void work(Thread& thread);
  void work_with_own_handler(PerWorkerHandlers& worker_handlers, Thread& thread);
  void serve(Worker& worker, Thread& thread);
  [[nodiscard]] bool may_claim();
  [[nodiscard]] bool head_is_waiting();
  std::int64_t claim_at_rate(Worker& worker, Thread& thread);
  void help_oldest_event();
  [[nodiscard]] bool may_refuse();
  bool stand_in(scheduler::Stopwatch& blocked);
  void end_stage(Worker& worker, bool may_flush);

  const std::unique_ptr<Reorder> reorder_;  // Null unless the stage is ordered.
  std::optional<PerWorkerHandlers> worker_handlers_;
  Watchdog watchdog_;
  std::atomic<bool> swept_{false};
  std::atomic<bool> flush_skipped_{false};
  std::atomic<bool> short_of_threads_{false};

  // Keeps the outputs open for what overtaken events emit. Used only by the supervisor.
  scheduler::Queue::PauseToken overtaken_{*queue(), scheduler::Queue::PauseToken::To::finishing};

  scheduler::Pool pool_;  // Last, so that its threads end before all that they use.
};

}  // namespace seda::detail
