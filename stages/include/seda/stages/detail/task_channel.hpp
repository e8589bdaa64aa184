#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "seda/scheduler/os/condition.hpp"
#include "seda/stages/detail/input_channel.hpp"
#include "seda/stages/task.hpp"

namespace seda::detail {

// Carries tasks into an Executor's queue. Thread-safe, and may outlive the Executor.
class TaskChannel {
 public:
  static constexpr std::size_t overdraft = 1'000'000;

  TaskChannel(std::shared_ptr<InputChannel> channel, bool sheds)
      : channel_{std::move(channel)}, sheds_{sheds} {}

  // Whether a full queue turns tasks away, and so never makes a sender wait.
  [[nodiscard]] bool sheds() const { return sheds_; }

  // Each moves from the task if it is accepted. `request` may be null.
  SendStatus send(Task& task, Duration patience, const std::shared_ptr<Request>& request);
  void post(Task& task);
  void submit(Task& task, Duration patience, const std::shared_ptr<Request>& request);

  // For the executor's workers.
  void run(Task& task, const std::stop_token& stop) const;
  [[nodiscard]] bool running_in_this_thread() const;

  // Counts work that is neither queued nor running, such as a pending Asio operation, but keeps the
  // executor from being idle.
  void add_promised_work(int change);
  bool wait_idle(Duration patience);

  void close() { channel_->close(); }

  // An object that lives as long as the channel, and is destroyed before its other members. The
  // first call creates it with `make()`.
  void* attachment(std::shared_ptr<void> (*make)());

 private:
  SendStatus send_from_worker(Task& task, const std::shared_ptr<Request>& request);

  const std::shared_ptr<InputChannel> channel_;
  const bool sheds_;

  scheduler::YieldingLock worker_mutex_;
  scheduler::Stopwatch never_blocked_;
  scheduler::Edge worker_edge_;
  std::optional<scheduler::Outbox> worker_outbox_;  // For the executor's own workers.

  std::atomic<std::int64_t> promised_{0};
  std::mutex mutex_;
  scheduler::Condition none_promised_;
  std::uint64_t rounds_ = 0;  // How often `promised_` has fallen to zero.
  std::shared_ptr<void> attachment_;
};

}  // namespace seda::detail
