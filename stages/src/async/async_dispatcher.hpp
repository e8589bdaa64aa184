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
class Courier final : Referee {
 public:
  struct Load {
    std::size_t flights = 0;
    std::size_t out_of_turn = 0;  // Those that wait for an earlier event.
  };

  Courier(Workplace& place, IoPool& io, bool events_survive);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier() = default;

  // Works until the last event has ended, and returns true, or until it is dismissed.
  // Calls `on_wake` whenever it has slept.
  bool run(const std::function<void()>& on_wake);
  Lane& lane() { return lane_; }

  // Once the I/O threads have ended.
  void drop_flights() { flights_.clear(); }

  void set_window(std::size_t flights);
  [[nodiscard]] std::size_t window() const { return window_.load(); }
  [[nodiscard]] Load load() const { return {airborne_.load(), out_of_turn_.load()}; }
  [[nodiscard]] Duration blocked(TimePoint now) const { return blocked_.total(now); }
  void note_sweep();            // No postponed event will come back.
  void overtake_slow_events();  // See Reorder::overtake.
  void give_up_order();
  void dismiss();

 private:
  void fail(Lane& /*lane*/, void* /*event*/, Mishap /*mishap*/) noexcept override {}
  void log(std::string_view message) override { place_.faults.log(message); }

  void receive();
  void offer(Flight& flight);
  void send(Flight& flight);
  void set_slow_flights_aside();
  void send_in_turn();
  void settle();
  Duration launch();
  bool launch_one();
  [[nodiscard]] bool head_is_postponed() const;
  [[nodiscard]] bool head_is_back();
  [[nodiscard]] bool has_room() { return airborne_ < window_ || head_is_back(); }
  void rest(Duration pause);

  Workplace& place_;
  IoPool& io_;
  const bool events_survive_;
  Mailbox mailbox_;
  scheduler::Stopwatch blocked_;
  Lane lane_;

  std::atomic<std::size_t> window_{1};
  std::atomic<std::size_t> airborne_{0};
  scheduler::Queue::Bar finishing_{place_.queue, scheduler::Queue::Bar::To::finishing};
  std::atomic<std::size_t> out_of_turn_{0};
  std::atomic<bool> ordered_;
  std::atomic<bool> swept_{false};
  std::atomic<bool> overtaking_{false};

  // The courier's own.
  std::deque<Flight> flights_;
  std::vector<std::vector<Flight*>> spares_;  // By loop.
  std::size_t next_loop_ = 0;
  std::vector<Mailbox::News> news_;
  std::vector<Flight*> sent_;                  // Since the last flush.
  std::map<std::int64_t, Flight*> by_age_;     // If it is ordered. Null for a postponed event.
  std::map<std::int64_t, Flight*> overtaken_;  // They send nothing until order is given up.
  std::set<std::int64_t> waiting_;  // Those of either that have something to send, or have landed.
};

}  // namespace seda::detail
