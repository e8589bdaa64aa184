#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// Something to be done at a given time. An alarm is in at most one wheel, and the wheel's owner
// guards the members below.
class Alarm {
 public:
  Alarm() = default;
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  virtual ~Alarm() = default;

 private:
  friend class TimingWheel;
  static constexpr std::size_t nowhere = -std::size_t{1};

  TimePoint due_;
  std::uint64_t number_ = 0;  // Counts up as alarms are added.
  std::size_t bucket_ = nowhere;
  std::size_t place_ = 0;
};

using AlarmPtr = std::shared_ptr<Alarm>;

// Keeps alarms by time, at a cost per alarm that does not grow with their number. It reads no
// clock, and is not thread-safe.
//
// Times are counted in ticks of 65 µs and written in digits of six bits. An alarm lies in the
// bucket of the highest digit in which its time differs from the present, and so moves only a few
// times.
class TimingWheel {
 public:
  explicit TimingWheel(TimePoint now);

  void add(AlarmPtr alarm, TimePoint due);

  // Null if the alarm was not in the wheel.
  AlarmPtr remove(Alarm& alarm);

  // Removes the alarms that are due, and returns them sorted by time and then by order of adding.
  std::vector<AlarmPtr> take_due(TimePoint now);
  std::vector<AlarmPtr> take_all();

  // When take_due() next has work to do, or `never`. The work may be only to move alarms between
  // buckets.
  [[nodiscard]] TimePoint next() const;

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t levels = 8;

  struct Next {
    std::size_t bucket;
    std::uint64_t tick;
  };

  void place(AlarmPtr alarm);
  std::vector<AlarmPtr> empty_bucket(std::size_t bucket);
  [[nodiscard]] Next first_bucket() const;

  std::uint64_t tick_;
  std::vector<std::vector<AlarmPtr>> buckets_;
  std::array<std::uint64_t, levels> occupied_{};  // A bit for each bucket.
  std::size_t size_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace seda::scheduler
