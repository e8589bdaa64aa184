#pragma once

#include <mutex>
#include <stop_token>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/time/timing_wheel.hpp"

namespace seda::scheduler {

// Alarms that any thread sets and one thread waits for. Thread-safe.
class AlarmClock {
 public:
  // False once closed.
  bool add(AlarmPtr alarm, TimePoint due);

  // False if it was not here.
  bool remove(Alarm& alarm);

  // Returns those that are due. That may be none after a stop, or if it is closed and empty.
  std::vector<AlarmPtr> wait(const std::stop_token& stop = {});

  void close();

  // Closes, and returns those that are left.
  std::vector<AlarmPtr> shut();

  [[nodiscard]] std::size_t size();

 private:
  Wakeup changed_;

  std::mutex mutex_;
  TimingWheel wheel_{Clock::now()};
  TimePoint waking_at_ = never;
  bool closed_ = false;
};

}  // namespace seda::scheduler
