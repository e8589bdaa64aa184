#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "policy/failure_reporter.hpp"
#include "seda/scheduler/pool/time_meter.hpp"
#include "seda/stages/detail/handler.hpp"
#include "seda/stages/detail/io_loop.hpp"

namespace seda::detail {

// The I/O threads of one async stage, each with a loop of its own. Thread-safe.
//
// The pool never shrinks, since the handler may keep sockets that belong to a loop.
class IoPool {
 public:
  IoPool(std::string name, Handler& handler, FailureReporter& failure_reporter,
         PipelineContext& pipeline)
      : name_{std::move(name)},
        handler_{handler},
        failure_reporter_{failure_reporter},
        pipeline_{pipeline} {}
  IoPool(const IoPool&) = delete;
  IoPool& operator=(const IoPool&) = delete;
  ~IoPool() { join(); }

  // Throws std::system_error if the system has no thread or descriptor left.
  void grow_to(std::size_t threads);

  [[nodiscard]] std::size_t size() const { return size_.load(); }
  IoLoop& loop(std::size_t index);
  scheduler::TimeMeter& meter() { return meter_; }

  void stop();

  // Stops the loops, joins the threads, and destroys the coroutines that are still suspended.
  void join();

 private:
  struct Member {
    std::shared_ptr<IoLoop> loop;
    std::thread thread;
  };

  void run(IoLoop& loop);

  const std::string name_;
  Handler& handler_;
  FailureReporter& failure_reporter_;
  PipelineContext& pipeline_;
  scheduler::TimeMeter meter_;
  std::atomic<std::size_t> size_{0};

  std::mutex mutex_;
  std::vector<Member> members_;
  bool stopped_ = false;
};

}  // namespace seda::detail
