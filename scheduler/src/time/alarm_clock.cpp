#include "seda/scheduler/time/alarm_clock.hpp"

#include <utility>

namespace seda::scheduler {

bool AlarmClock::add(AlarmPtr alarm, TimePoint due) {
  const std::scoped_lock lock{mutex_};
  if (closed_) {
    return false;
  }
  wheel_.add(std::move(alarm), due);
  if (due < waking_at_) {
    waking_at_ = due;
    changed_.notify();
  }
  return true;
}

bool AlarmClock::remove(Alarm& alarm) {
  AlarmPtr removed;  // Destroyed after the lock is released.
  const std::scoped_lock lock{mutex_};
  removed = wheel_.remove(alarm);
  if (closed_ && wheel_.size() == 0) {
    changed_.notify();
  }
  return removed != nullptr;
}

std::vector<AlarmPtr> AlarmClock::wait(const std::stop_token& stop) {
  const std::stop_callback on_stop{stop, [this] { changed_.notify(); }};
  std::unique_lock lock{mutex_};
  while (true) {
    std::vector<AlarmPtr> due = wheel_.take_due(Clock::now());
    if (!due.empty() || stop.stop_requested() || (closed_ && wheel_.size() == 0)) {
      return due;
    }
    const TimePoint next = waking_at_ = wheel_.next();
    lock.unlock();
    changed_.wait_until(next);
    lock.lock();
  }
}

void AlarmClock::close() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  changed_.notify();
}

std::vector<AlarmPtr> AlarmClock::shut() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  changed_.notify();
  return wheel_.take_all();
}

std::size_t AlarmClock::size() {
  const std::scoped_lock lock{mutex_};
  return wheel_.size();
}

}  // namespace seda::scheduler
