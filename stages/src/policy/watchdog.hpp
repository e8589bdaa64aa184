#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/blocking_tasks.hpp"
#include "seda/scheduler/pool/pool.hpp"
#include "stage/worker.hpp"

namespace seda::detail {

// Enforces a stage's timeout. Only the supervisor calls check() and join(); the rest is
// thread-safe. All times are on the running clock.
//
// 1. An attempt that is overdue expires, and its stop token fires. Most handlers then return.
// 2. A worker that has not returned after a short grace is stuck. A new thread, its heir, ends its
//    run. Without that, the event would never fail, and an ordered stage would wait for it.
// 3. The stuck thread is set aside and replaced. With `max_stuck` stuck threads, or with no worker
//    left and no thread to be had, the stage halts.
// 4. If no stuck thread returns within the `shutdown_timeout`, the watchdog gives up, and the
//    waiting events fail. Without that, the pipeline would never end.
class Watchdog {
 public:
  struct Setup {
    std::string name;
    std::size_t max_stuck;
    bool keeps_threads;  // A stuck thread is not set aside, and works on if it returns.
    bool has_flush;      // If so, the stage cannot end while a thread is stuck.

    // Does the workers' duties while the stage is halted. Called repeatedly, on a thread outside
    // the pool. Returns false once the stage has finished.
    std::function<bool(scheduler::Stopwatch&)> stand_in;
  };

  // Puts a worker under watch for a scope.
  class Watch {
   public:
    Watch(Watchdog& watchdog, Worker& worker, scheduler::Pool::Thread& thread);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // To be called by a stuck thread once it has returned. False if the thread must end.
    bool note_return();

   private:
    friend class Watchdog;

    Watchdog& watchdog_;
    Worker& worker_;
    scheduler::Pool::Thread& thread_;

    // Guarded by the watchdog's lock.
    Attempt::Number attempt_ = 0;
    TimePoint last_seen_;
    Duration downstream_{};  // The thread's time blocked by later stages, as of `last_seen_`.
    Duration age_{};         // Since the attempt was first seen, less that time.
    std::optional<TimePoint> expired_;
    std::optional<std::stop_source> unfired_;  // The expired attempt's source, until it is fired.
    bool stuck_ = false;
  };

  Watchdog(Setup setup, PipelineContext& pipeline, StageContext& stage, scheduler::Pool& pool);

  void check();
  void join();

  [[nodiscard]] std::size_t stuck() const { return stuck_.load(); }
  [[nodiscard]] bool halted() const {
    return stuck() >= setup_.max_stuck || out_of_threads_.load();
  }
  [[nodiscard]] bool given_up() const { return given_up_.load(); }

  // Whether the stage has ever had a timeout. For the supervisor.
  [[nodiscard]] bool armed() const { return armed_; }

  // Whether check() has more to do even if no worker is awake.
  [[nodiscard]] bool needs_checks() const { return needs_checks_.load(); }

 private:
  void inspect(Watch& watch, TimePoint now);
  void fire_token(Watch& watch, TimePoint now);
  void take_over(Watch& watch, TimePoint now);
  void inherit(Watch& watch);
  void stand_in();
  void set_given_up(bool given_up);
  void apply_state();

  const Setup setup_;
  PipelineContext& pipeline_;
  const std::atomic<Duration>& timeout_;
  scheduler::Queue& queue_;
  scheduler::Pool& pool_;
  BlockingTasks blocking_tasks_;
  std::atomic<bool> standing_in_{false};
  bool armed_ = false;

  // Written under the lock.
  std::atomic<std::size_t> stuck_{0};
  std::atomic<bool> out_of_threads_{false};
  std::atomic<bool> given_up_{false};
  std::atomic<bool> needs_checks_{false};

  using PauseToken = scheduler::Queue::PauseToken;

  std::mutex mutex_;  // Taken before the locks of the pool, the queue and the attempts.
  std::vector<Watch*> watches_;
  std::size_t heirs_ = 0;
  TimePoint waiting_since_;  // When a thread last became stuck or came back.
  bool short_of_threads_ = false;
  PauseToken claims_{queue_, PauseToken::To::claims};
  PauseToken finishing_{queue_, PauseToken::To::finishing};
};

}  // namespace seda::detail
