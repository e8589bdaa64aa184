#pragma once

#include <cstddef>
#include <list>
#include <mutex>

#include "seda/scheduler/stopwatch.hpp"
#include "seda/scheduler/thread_probe.hpp"

namespace seda::scheduler {

// Where the time of a group of threads went, summed over the threads.
struct TimeSplit {
  Duration idle{};
  Duration on_cpu{};
  Duration awaiting_cpu{};
  Duration blocked{};  // Inside a handler.
  Duration downstream{};
};

// Splits the time of a group of threads five ways. Thread-safe.
//
// Busy, downstream and CPU time are measured for every thread. The remainder is either blocked or
// waiting for a CPU. Telling those apart costs microseconds per thread, so each reading asks about
// a few threads only and applies their ratio to all.
class TimeMeter {
 public:
  // Puts the thread that constructs it under the meter, busy to begin with.
  class Member {
   public:
    explicit Member(TimeMeter& meter);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    Stopwatch& busy() { return busy_; }
    Stopwatch& downstream() { return downstream_; }  // Runs only within `busy`.

   private:
    friend class TimeMeter;

    TimeMeter& meter_;
    ThreadProbe probe_;
    Stopwatch busy_;
    Stopwatch downstream_;

    // As of the last reading. Guarded by the meter's lock.
    TimePoint read_at_;
    Duration busy_read_{};
    Duration downstream_read_{};
    Duration cpu_read_{};
    Duration run_queue_read_{};
    Duration off_cpu_unexplained_{};  // Since `run_queue_read_` was.
    std::list<Member*>::iterator place_;
  };

  // The time since the last reading.
  TimeSplit read(TimePoint now);

 private:
  struct Evidence {
    Duration off_cpu{};
    Duration awaiting_cpu{};
  };

  Duration measure(Member& member, TimePoint now);
  static Evidence examine(Member& member, bool had_cpu);

  std::mutex mutex_;
  std::list<Member*> members_;
  TimeSplit unread_;  // `blocked` holds all the time off the CPU.
  double awaiting_share_ = 0;
};

}  // namespace seda::scheduler
