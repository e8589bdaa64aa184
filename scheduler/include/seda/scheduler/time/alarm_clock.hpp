#pragma once

#include <mutex>
#include <stop_token>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/time/timing_wheel.hpp"

namespace seda::scheduler {

// Holds alarms that any thread may set, and for which one thread waits. Thread-safe.
class AlarmClock {
 public:
  // False if the alarm clock is closed.
  bool add(AlarmPtr alarm, TimePoint due);

  // False if the alarm was not set.
  bool remove(Alarm& alarm);

  // Waits for alarms to be due, and returns them. Returns none only after a stop request, or once
  // the alarm clock is closed and empty.
  std::vector<AlarmPtr> wait(const std::stop_token& stop = {});

  // Refuses new alarms. The alarms that are set still come due.
  void close();

  // Closes the alarm clock, and removes and returns all its alarms.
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
