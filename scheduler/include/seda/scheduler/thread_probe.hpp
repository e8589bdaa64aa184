#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>

#include "seda/scheduler/clock.hpp"

namespace seda::scheduler {

// Asks the kernel about the thread that constructed it. Any thread may ask while that one lives.
// It keeps no descriptor open, since a pipeline may have more threads than the host has to spare.
class ThreadProbe {
 public:
  ThreadProbe();

  [[nodiscard]] Duration cpu_time() const;

  // Time spent waiting for a CPU, not counting a wait that is still going on. Nothing if the kernel
  // does not keep this figure.
  [[nodiscard]] std::optional<Duration> run_queue_time() const;

  // Whether the thread is on a CPU or waiting for one. Nothing without /proc.
  [[nodiscard]] std::optional<bool> runnable() const;

 private:
  pid_t id_;
  clockid_t cpu_clock_{};
};

}  // namespace seda::scheduler
