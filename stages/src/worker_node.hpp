#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "faults.hpp"
#include "node.hpp"
#include "reorder.hpp"
#include "sampler.hpp"
#include "seda/scheduler/pool.hpp"

namespace seda::detail {

// A stage with a queue, a pool and a handler.
class WorkerNode final : public Node {
 public:
  WorkerNode(StagePlan plan, Host& host);

  [[nodiscard]] const std::shared_ptr<scheduler::Queue>& queue() const { return queue_; }
  scheduler::Pool& pool() { return pool_; }
  [[nodiscard]] const StageOptions& options() const { return options_; }
  void set_workers(Workers workers);

  void start() override;
  void join() override;
  [[nodiscard]] bool running() override;
  [[nodiscard]] StageReport report() override;
  std::optional<Sample> sample(TimePoint now, Duration interval) override;

  // The steps of a stop that has run out of time, for the supervisor only. See scheduler::Queue.
  void interrupt();
  void sweep();
  void write_off() override;

 private:
  void work(scheduler::Pool::Worker& worker);
  bool handle_run(Lane& lane, Reorder::Turn& turn, const scheduler::Stopwatch& blocked);
  void last_call(Lane& lane);
  void reject(scheduler::Run run);
  void abandon(const scheduler::Run& run);
  Emitter& leftovers();

  const Mode mode_;
  const StageOptions options_;
  const std::unique_ptr<Handler> handler_;
  Faults faults_;
  std::stop_source stop_;
  std::optional<Reorder> reorder_;
  const std::shared_ptr<scheduler::Queue> queue_;
  std::atomic<bool> flushing_{false};
  std::atomic<bool> woken_{false};  // Since the last sample.

  // For events that leave by `failed` without having met a worker.
  std::mutex rejects_mutex_;
  scheduler::Stopwatch rejects_blocked_;
  std::optional<Emitter> rejects_;

  // The supervisor's own.
  Sampler sampler_;
  scheduler::Stopwatch never_blocked_;
  std::optional<Emitter> leftovers_;

  scheduler::Pool pool_;  // Last, so that its threads end before all that they use.
};

}  // namespace seda::detail
