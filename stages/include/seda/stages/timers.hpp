#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "seda/stages/detail/schedule.hpp"
#include "seda/stages/stream.hpp"

namespace seda {

// A handle to a timer. Destroying it does not cancel the timer. Thread-safe; copies share one
// timer.
class Timer {
 public:
  Timer() = default;
  Timer(std::shared_ptr<detail::Schedule> schedule, std::shared_ptr<detail::TimerEntry> entry)
      : schedule_{std::move(schedule)}, entry_{std::move(entry)} {}

  // False if the timer was not set, because its stream had been closed.
  explicit operator bool() const { return entry_ != nullptr; }

  // True if the call has kept an event from being sent. A tick that is still queued then never
  // runs.
  bool cancel() const { return entry_ && schedule_->cancel(entry_); }

  // The ticks that were left out because the one before had not ended.
  [[nodiscard]] std::uint64_t skipped() const { return entry_ ? entry_->skipped() : 0; }

 private:
  std::shared_ptr<detail::Schedule> schedule_;
  std::shared_ptr<detail::TimerEntry> entry_;
};

// A stream of events that are sent at set times, by a thread that does nothing else. Thread-safe;
// copies share one stream. Timers can be set before the pipeline starts.
//
// Setting a timer throws std::length_error if `limit` are pending. A stop cancels the timers that
// are not yet due.
template <class T>
class Timers : public Stream<T> {
 public:
  static constexpr std::size_t limit = detail::Schedule::limit;

  Timers(detail::OutputRef output, std::shared_ptr<detail::Schedule> schedule)
      : Stream<T>{output}, schedule_{std::move(schedule)} {}

  Timer at(TimePoint time, T event) const { return set({time, {}}, std::move(event)); }
  Timer after(Duration delay, T event) const { return at(seda::after(delay), std::move(event)); }

  // Sends a copy of the event after each period, without drift. Throws std::invalid_argument unless
  // the period is above zero.
  Timer every(Duration period, T event) const {
    static_assert(detail::is_copyable<T>(), "seda: a periodic timer needs an event it can copy");
    return set(detail::TimerTiming::every(period, Clock::now()), std::move(event));
  }

  // Ends the periodic timers, and the stream once the others have fired.
  void close() const { schedule_->close(); }

 private:
  Timer set(detail::TimerTiming timing, T event) const {
    auto entry = std::make_shared<detail::TimerEntryFor<T>>(timing, std::move(event));
    return schedule_->add(entry) ? Timer{schedule_, std::move(entry)} : Timer{};
  }

  std::shared_ptr<detail::Schedule> schedule_;
};

}  // namespace seda
