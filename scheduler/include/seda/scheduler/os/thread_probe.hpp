#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Asks the kernel about the thread that constructed the probe. Any thread may ask, as long as the
// probed thread lives. A probe keeps no file open, since a pipeline may have more threads than the
// host has descriptors to spare.
class ThreadProbe {
 public:
  static constexpr std::string_view own_tasks = "/proc/self/task";

  explicit ThreadProbe(std::string_view tasks_folder = own_tasks);

  [[nodiscard]] Duration cpu_time() const;

  // Time spent waiting for a CPU, not counting a wait that is still going on. Nothing if the kernel
  // does not keep this figure.
  [[nodiscard]] std::optional<Duration> run_queue_time() const;

  // Whether the thread is on a CPU or waiting for one. False without /proc.
  [[nodiscard]] bool runnable() const;

 private:
  std::string folder_;
  clockid_t cpu_clock_{};
};

struct ProcessUsage {
  Duration cpu{};
  Duration run_queue{};  // Time waiting for a CPU, of the threads that have not ended.
  bool runnable = false;
};

// The total usage of a process and its descendants, as far as /proc shows it.
ProcessUsage probe_process_tree(pid_t root);

}  // namespace seda::scheduler
