#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "seda/scheduler/os/thread_probe.hpp"
#include "seda/scheduler/pool/activity.hpp"
#include "seda/scheduler/pool/wait_gauge.hpp"
#include "seda/scheduler/time/stopwatch.hpp"

namespace seda::scheduler {

// Where the time of a group of threads went, summed over the threads.
struct TimeSplit {
  Duration idle{};
  Duration on_cpu{};
  Duration awaiting_cpu{};
  Duration blocked{};  // Inside a handler.
  Duration downstream{};
};

// Measures the TimeSplit of a group of threads. Thread-safe.
//
// Busy, downstream and CPU time are measured for every thread. The rest of the busy time is spent
// either blocked or waiting for a CPU. Telling the two apart costs microseconds per thread, so each
// reading examines only a few threads and applies their ratio to all.
class TimeMeter {
 public:
  // Adds the thread that constructs it to the meter. The thread starts out as busy.
  class Member {
   public:
    explicit Member(TimeMeter& meter);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    // Stops counting the time of a thread that is stuck. Thread-safe.
    void withdraw();

    void begin_work(TimePoint now) {
      run_begun_.store(now, std::memory_order_relaxed);
      busy_.start(now);
    }
    void end_work(TimePoint now) { busy_.stop(now); }

    Stopwatch& downstream() { return downstream_; }  // Runs only during work.

    // The thread itself calls this between runs. It notes its own CPU time, which saves read() a
    // system call.
    void end_run(TimePoint now);

    // Says that the calling thread waits for a process that works for it. From now on, the given
    // shares of the thread's working time count as on a CPU and as waiting for one. Does nothing if
    // the thread has no meter.
    static void delegate(double cpu_share, double awaiting_share);

   private:
    friend class TimeMeter;

    struct Totals {
      TimePoint at;
      Duration busy{};
      Duration downstream{};
      Duration cpu{};
    };

    TimeMeter& meter_;
    Stopwatch busy_;
    Stopwatch downstream_;
    std::atomic<TimePoint> run_begun_;
    std::atomic<Duration> noted_cpu_{};
    TimePoint noted_at_;
    std::atomic<double> delegated_cpu_{0};
    std::atomic<double> delegated_awaiting_{0};

    // Guarded by the meter's lock.
    Totals read_;            // As of the last reading.
    bool was_busy_ = false;  // During the last reading.
    Totals examined_;        // As of the last examine().
    Duration run_queue_examined_{};
    WaitGauge gauge_;

    const pid_t thread_;
    const ThreadProbe probe_;
  };

  explicit TimeMeter(std::string_view tasks_folder = ThreadProbe::own_tasks)
      : tasks_folder_{tasks_folder} {}

  // The time since the last reading. Unless `closely` is set, the share of waiting for a CPU is
  // updated only twice a second.
  TimeSplit read(TimePoint now, bool closely = true);

  [[nodiscard]] std::size_t blocked_downstream();  // How many threads are blocked there now.
  [[nodiscard]] std::vector<Activity> activities();

 private:
  struct Evidence {
    double awaiting_share;
    bool rough;  // Estimated from the thread's state at a single moment.
  };

  void measure(Member& member, TimePoint now, bool ask_kernel);
  void gauge_waits(Duration interval, double cpu_share);
  static std::optional<Evidence> examine(Member& member, Duration interval, double cpu_share);

  const std::string tasks_folder_;

  std::mutex mutex_;
  std::vector<Member*> members_;
  std::vector<Member*> withdrawn_;
  std::size_t readings_ = 0;
  TimeSplit unread_;  // Here `blocked` is all the time in handlers, which read() splits up.
  TimePoint gauged_at_;
  double awaiting_share_ = 0;
};

}  // namespace seda::scheduler
