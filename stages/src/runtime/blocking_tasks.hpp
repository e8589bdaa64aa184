#pragma once

#include <functional>
#include <list>
#include <string>
#include <thread>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::detail {

// Runs what may block on threads of their own, for the supervisor, which must keep its deadlines.
// Not thread-safe.
class BlockingTasks {
 public:
  explicit BlockingTasks(std::string thread_name) : thread_name_{std::move(thread_name)} {}

  // False if there is no thread to be had.
  bool start(const std::function<void()>& job);

  // Waits for the task, but no longer than `patience`. With no thread to be had, runs it here.
  void run(const std::function<void()>& job, Duration patience = {});

  void join();

 private:
  struct Running {
    scheduler::Wakeup done;
    std::thread thread;
  };

  const std::string thread_name_;
  std::list<Running> blocking_tasks_;
};

}  // namespace seda::detail
