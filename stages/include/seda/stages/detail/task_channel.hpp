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

// The ways into an Executor. Thread-safe, and may outlive it.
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

  // Work that is neither queued nor running, but keeps the executor from being idle.
  void add_promised_work(int change);
  bool wait_idle(Duration patience);

  void close() { channel_->close(); }

  // Returns what an earlier call made, or else `make()`. It is the first member to be destroyed.
  void* companion(std::shared_ptr<void> (*make)());

 private:
  SendStatus send_from_worker(Task& task, const std::shared_ptr<Request>& request);

  const std::shared_ptr<InputChannel> channel_;
  const bool sheds_;

  scheduler::YieldingLock side_mutex_;
  scheduler::Stopwatch never_blocked_;
  scheduler::Edge side_edge_;
  std::optional<scheduler::Outbox> side_;  // For the executor's own workers.

  std::atomic<std::int64_t> promised_{0};
  std::mutex mutex_;
  scheduler::Condition none_promised_;
  std::uint64_t rounds_ = 0;  // How often the last promised work has gone.
  std::shared_ptr<void> companion_;
};

}  // namespace seda::detail
