#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "faults.hpp"
#include "node.hpp"
#include "pacer.hpp"
#include "sampler.hpp"
#include "seda/scheduler/pool.hpp"
#include "watchdog.hpp"
#include "worker.hpp"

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
  [[nodiscard]] std::size_t least_threads() override { return pool_.status().min; }
  [[nodiscard]] std::size_t threads() const override { return finished() ? 0 : pool_.threads(); }
  [[nodiscard]] Pulse pulse() const override;
  void look_after(TimePoint now) override;
  Sample sample(TimePoint now, Duration interval) override;

  // What becomes of events now, if the handler has thrown FatalError or OutputClosed.
  [[nodiscard]] std::optional<scheduler::Outcome> broken() const { return faults_.broken(); }

  // Fires the handlers' stop token, and so runs their callbacks.
  void interrupt() const { place_.stop.request_stop(); }

  // The steps of a stop, for the supervisor only, once the queue is frozen.
  void give_up_order();
  void sweep(scheduler::Outcome outcome);
  [[nodiscard]] bool swept_clean() override;
  void write_off() override;

 private:
  void work(scheduler::Pool::Thread& thread);
  [[nodiscard]] bool may_claim();
  [[nodiscard]] bool head_is_waiting();
  std::int64_t claim_in_time(Worker& worker, scheduler::Pool::Thread& thread);
  void help_head();
  [[nodiscard]] bool may_refuse();
  bool stand_in(scheduler::Stopwatch& blocked);
  void last_call(Worker& worker, bool may_flush);
  void reject(scheduler::Run run);
  Emitter& leftovers();

  const Mode mode_;
  const StageOptions options_;
  const std::unique_ptr<Handler> handler_;
  Faults faults_;
  std::optional<Pacer> pacer_;
  const std::shared_ptr<scheduler::Queue> queue_;
  Workplace place_;
  std::optional<Watchdog> watchdog_;
  std::atomic<bool> unflushed_;
  std::atomic<bool> swept_{false};
  std::atomic<bool> flush_skipped_{false};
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
