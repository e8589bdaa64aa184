#pragma once

#include <functional>
#include <list>
#include <string>
#include <thread>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::detail {

// Runs each job that may block on a thread of its own, so that the supervisor keeps its deadlines.
// Not thread-safe.
class BlockingTasks {
 public:
  explicit BlockingTasks(std::string thread_name) : thread_name_{std::move(thread_name)} {}

  // False if no thread can be started.
  bool start(const std::function<void()>& job);

  // Starts the job, and waits for it no longer than `patience`. If no thread can be started, runs
  // the job on the caller's thread.
  void run(const std::function<void()>& job, Duration patience = {});

  void join();

 private:
  struct Running {
    scheduler::Wakeup done;
    std::thread thread;
  };

  const std::string thread_name_;
  std::list<Running> running_;
};

}  // namespace seda::detail
