#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "policy/failure_reporter.hpp"
#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/pool/pool.hpp"
#include "seda/stages/detail/handler.hpp"

namespace seda::detail {

// Makes a handler for each thread of a `per_worker` stage, and knows when the last has been
// flushed. Thread-safe.
class PerWorkerHandlers {
 public:
  // `stuck` counts the threads that have timed out and not returned.
  PerWorkerHandlers(Handler& maker, FailureReporter& failure_reporter,
                    std::function<std::size_t()> stuck)
      : maker_{maker}, failure_reporter_{failure_reporter}, stuck_{std::move(stuck)} {}

  // Makes the thread's handler. Null if the thread is to end, because the factory has thrown or the
  // stage has ended.
  std::unique_ptr<Handler> make_handler(scheduler::Pool::Thread& thread);

  [[nodiscard]] bool making() const { return making_.load() > 0; }

  // Waits for the first threads, and throws what a factory threw.
  void await_start(std::size_t threads);

  // Notes that the stage's last event has ended. Returns what leave() does.
  bool end();

  // Whether a thread that is `retiring`, or has been dismissed, may flush its handler. A stuck
  // thread may have returned too late for that.
  [[nodiscard]] bool may_flush(bool retiring);

  // Notes that a thread has destroyed its handler. True, for one caller only, if the stage has
  // ended and only stuck threads are left. That caller must close the stage down.
  bool leave();

 private:
  void note_failure(const std::exception_ptr& error);
  [[nodiscard]] bool ended();
  bool close_if_done();

  Handler& maker_;
  FailureReporter& failure_reporter_;
  const std::function<std::size_t()> stuck_;
  std::atomic<int> making_{0};

  std::mutex mutex_;
  scheduler::Condition changed_;
  std::size_t equipped_ = 0;
  std::exception_ptr error_at_start_;
  bool started_ = false;
  bool ended_ = false;
  bool closed_ = false;
};

}  // namespace seda::detail
