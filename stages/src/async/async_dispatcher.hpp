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

// Moves the events of an async stage between its queues and its I/O threads, so that the I/O
// threads never wait. One thread calls run(). The functions from set_window() to dismiss() are
// thread-safe.
//
// The window is the limit on calls in flight. In an ordered stage, the head is the oldest event
// that has not ended, and the output of later events waits for it.
class AsyncDispatcher final : FailureSink {
 public:
  struct Load {
    std::size_t calls = 0;
    std::size_t out_of_turn = 0;  // The calls that wait for an earlier event.
  };

  AsyncDispatcher(StageContext& stage, IoPool& io, bool events_survive);
  AsyncDispatcher(const AsyncDispatcher&) = delete;
  AsyncDispatcher& operator=(const AsyncDispatcher&) = delete;
  ~AsyncDispatcher() = default;

  // Returns true once the last event has ended, or false once dismissed. Calls `on_wake` in each
  // round, and so after each sleep.
  bool run(const std::function<void()>& on_wake);
  WorkerContext& context() { return context_; }

  // To be called once the I/O threads have ended.
  void drop_calls() { calls_.clear(); }

  void set_window(std::size_t calls);
  [[nodiscard]] std::size_t window() const { return window_.load(); }
  [[nodiscard]] Load load() const { return {in_flight_.load(), out_of_turn_.load()}; }
  [[nodiscard]] Duration blocked(TimePoint now) const { return blocked_.total(now); }
  void note_sweep();            // No postponed event will come back.
  void overtake_slow_events();  // See Reorder::overtake.
  void give_up_order();
  void dismiss();

 private:
  void fail(WorkerContext& /*context*/, void* /*event*/, HandlerError /*error*/) noexcept override {
  }
  void log(std::string_view message) override { stage_.failure_reporter.log(message); }

  void receive();
  void send_or_hold(AsyncCall& call);
  void send(AsyncCall& call);
  void set_slow_calls_aside();
  void send_in_turn();
  void flush_and_release();
  Duration start_calls();
  bool start_call();
  [[nodiscard]] bool head_is_postponed() const;
  [[nodiscard]] bool head_is_claimable();
  [[nodiscard]] bool has_room() { return in_flight_ < window_ || head_is_claimable(); }
  void sleep(Duration pause);

  StageContext& stage_;
  IoPool& io_;
  const bool events_survive_;
  Mailbox mailbox_;
  scheduler::Stopwatch blocked_;
  WorkerContext context_;

  std::atomic<std::size_t> window_{1};
  std::atomic<std::size_t> in_flight_{0};
  scheduler::Queue::PauseToken finishing_{stage_.queue,
                                          scheduler::Queue::PauseToken::To::finishing};
  std::atomic<std::size_t> out_of_turn_{0};
  std::atomic<bool> ordered_;
  std::atomic<bool> swept_{false};
  std::atomic<bool> overtaking_{false};

  // Used only by the dispatcher's thread.
  std::deque<AsyncCall> calls_;
  std::vector<std::vector<AsyncCall*>> idle_calls_;  // By loop.
  std::size_t next_loop_ = 0;
  std::vector<Mailbox::Message> messages_;
  std::vector<AsyncCall*> sent_;  // Since the last flush.
  // The calls of an ordered stage, by sequence number. Null stands for a postponed event.
  std::map<std::int64_t, AsyncCall*> by_age_;
  // Slow calls that were taken out of `by_age_`. They send nothing until order is given up.
  std::map<std::int64_t, AsyncCall*> overtaken_;
  // The calls in either map that have something to send, or have returned.
  std::set<std::int64_t> waiting_;
};

}  // namespace seda::detail
