#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "seda/scheduler/os/thread.hpp"
#include "seda/scheduler/time/sleep.hpp"

namespace seda::builtin {

// Repeats a job on a thread of its own, for a source whose own thread may be waiting for a later
// stage.
class PeriodicTask {
 public:
  // If the job throws, it is not repeated, and `failure` is fired.
  PeriodicTask(const std::string& name, Duration period, std::function<void()> job,
               const std::stop_source& failure)
      : thread_{scheduler::start_thread(name, [this, period, job = std::move(job), failure] {
          try {
            while (scheduler::sleep_until(after(period), stop_.get_token())) {
              job();
            }
          } catch (...) {
            error_ = std::current_exception();
            failure.request_stop();
          }
        })} {}
  PeriodicTask(const PeriodicTask&) = delete;
  PeriodicTask& operator=(const PeriodicTask&) = delete;
  ~PeriodicTask() { join(); }

  // Throws what the job threw.
  void end() {
    join();
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  void join() {
    stop_.request_stop();
    if (thread_.joinable()) {
      thread_.join();
    }
  }

  std::stop_source stop_;
  std::exception_ptr error_;
  std::thread thread_;
};

}  // namespace seda::builtin
