#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "seda/scheduler/time/alarm_clock.hpp"
#include "seda/stages/detail/handler.hpp"

namespace seda::detail {

// When a timer fires.
struct TimerTiming {
  static TimerTiming every(Duration period, TimePoint now);

  // Moves `due` to the first tick after `now`, and returns how many ticks that skips.
  std::uint64_t advance(TimePoint now);

  TimePoint due;
  Duration period;  // Zero if it fires once.
};

// One timer. Its Schedule does all the work.
class TimerEntry : public scheduler::Alarm {
 public:
  explicit TimerEntry(TimerTiming timing) : timing_{timing} {}

  [[nodiscard]] std::uint64_t skipped() const { return skipped_.load(); }
  [[nodiscard]] bool cancelled() const { return state_.load() == State::cancelled; }

 protected:
  [[nodiscard]] bool repeats() const { return timing_.period > Duration{}; }

 private:
  friend class Schedule;

  enum class State : std::uint8_t { pending, ended, cancelled };

  virtual void send(Port& port, const scheduler::EventContextPtr& event_context) = 0;

  // False if the timer was not pending.
  bool end(State state) {
    State expected = State::pending;
    return state_.compare_exchange_strong(expected, state);
  }

  TimerTiming timing_;
  std::atomic<State> state_{State::pending};
  std::atomic<std::uint64_t> skipped_{0};
  std::weak_ptr<scheduler::EventContextBase> last_tick_;
};

template <class T>
class TimerEntryFor final : public TimerEntry {
 public:
  TimerEntryFor(TimerTiming timing, T event) : TimerEntry{timing}, event_{std::move(event)} {}

 private:
  void send(Port& port, const scheduler::EventContextPtr& event_context) override {
    if (!repeats()) {
      port.send<T>(std::move(event_));
    } else if constexpr (is_copyable<T>()) {
      port.send_traced<T>(T(event_), event_context);
    }
  }

  T event_;
};

// The timers of one stream. Thread-safe, and may outlive its pipeline.
class Schedule {
 public:
  static constexpr std::size_t limit = 10'000'000;

  // The handler of the source stage that fires the timers.
  static std::unique_ptr<Handler> source_of(std::shared_ptr<Schedule> schedule);

  // False once closed.
  bool add(const std::shared_ptr<TimerEntry>& entry);
  bool cancel(const std::shared_ptr<TimerEntry>& entry);
  void close();

 private:
  class Source;

  void run(WorkerContext& context);
  void fire(const std::shared_ptr<TimerEntry>& entry, Port& port);
  void tick(const std::shared_ptr<TimerEntry>& entry, Port& port);
  void begin_stop();
  std::size_t cancel_the_rest();
  void discard();

  scheduler::AlarmClock clock_;
  std::atomic<std::uint64_t> skipped_{0};
  std::atomic<std::uint64_t> cancelled_{0};

  std::mutex mutex_;                                // Taken before the clock's.
  std::set<std::shared_ptr<TimerEntry>> periodic_;  // The timers that will tick again.
  std::atomic<bool> stopping_{false};               // Written under the lock.
  bool shut_ = false;  // The timers that are left have been counted as cancelled.
};

}  // namespace seda::detail
