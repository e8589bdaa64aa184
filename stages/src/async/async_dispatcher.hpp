#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "async_call.hpp"
#include "io_pool.hpp"

namespace seda::detail {

// Moves the events of an async stage between its queues and its I/O threads, so that those never
// wait. One thread runs it; the functions of the second group are thread-safe.
class AsyncDispatcher final : FailureSink {
 public:
  struct Load {
    std::size_t calls = 0;
    std::size_t out_of_turn = 0;  // Those that wait for an earlier event.
  };

  AsyncDispatcher(StageContext& place, IoPool& io, bool events_survive);
  AsyncDispatcher(const AsyncDispatcher&) = delete;
  AsyncDispatcher& operator=(const AsyncDispatcher&) = delete;
  ~AsyncDispatcher() = default;

  // Works until the last event has ended, and returns true, or until it is dismissed.
  // Calls `on_wake` whenever it has slept.
  bool run(const std::function<void()>& on_wake);
  WorkerContext& context() { return context_; }

  // Once the I/O threads have ended.
  void drop_calls() { calls_.clear(); }

  void set_window(std::size_t calls);
  [[nodiscard]] std::size_t window() const { return window_.load(); }
  [[nodiscard]] Load load() const { return {airborne_.load(), out_of_turn_.load()}; }
  [[nodiscard]] Duration blocked(TimePoint now) const { return blocked_.total(now); }
  void note_sweep();            // No postponed event will come back.
  void overtake_slow_events();  // See Reorder::overtake.
  void give_up_order();
  void dismiss();

 private:
  void fail(WorkerContext& /*context*/, void* /*event*/, HandlerError /*error*/) noexcept override {
  }
  void log(std::string_view message) override { place_.failure_reporter.log(message); }

  void receive();
  void offer(AsyncCall& call);
  void send(AsyncCall& call);
  void set_slow_calls_aside();
  void send_in_turn();
  void settle();
  Duration launch();
  bool launch_one();
  [[nodiscard]] bool head_is_postponed() const;
  [[nodiscard]] bool head_is_back();
  [[nodiscard]] bool has_room() { return airborne_ < window_ || head_is_back(); }
  void rest(Duration pause);

  StageContext& place_;
  IoPool& io_;
  const bool events_survive_;
  Mailbox mailbox_;
  scheduler::Stopwatch blocked_;
  WorkerContext context_;

  std::atomic<std::size_t> window_{1};
  std::atomic<std::size_t> airborne_{0};
  scheduler::Queue::PauseToken finishing_{place_.queue,
                                          scheduler::Queue::PauseToken::To::finishing};
  std::atomic<std::size_t> out_of_turn_{0};
  std::atomic<bool> ordered_;
  std::atomic<bool> swept_{false};
  std::atomic<bool> overtaking_{false};

  // The dispatcher's own.
  std::deque<AsyncCall> calls_;
  std::vector<std::vector<AsyncCall*>> spares_;  // By loop.
  std::size_t next_loop_ = 0;
  std::vector<Mailbox::News> news_;
  std::vector<AsyncCall*> sent_;                  // Since the last flush.
  std::map<std::int64_t, AsyncCall*> by_age_;     // If it is ordered. Null for a postponed event.
  std::map<std::int64_t, AsyncCall*> overtaken_;  // They send nothing until order is given up.
  std::set<std::int64_t> waiting_;  // Those of either that have something to send, or have landed.
};

}  // namespace seda::detail
