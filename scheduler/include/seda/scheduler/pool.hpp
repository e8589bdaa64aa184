#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "seda/scheduler/queue.hpp"
#include "seda/scheduler/time_meter.hpp"

namespace seda::scheduler {

// The threads that serve one queue. Thread-safe.
//
// Its size is the number of workers that may run at once. Shrinking parks the surplus as soon as
// each has ended its run; a thread that stays parked for the idle timeout retires.
// At all times, min <= size <= max, and size <= threads once started.
class Pool {
 public:
  // What a thread of the pool knows about itself.
  class Worker {
   public:
    explicit Worker(Pool& pool) : pool_{pool}, time_{pool.meter_} {}

    // Sleeps until there is work. False if the thread should end.
    // `handled` counts the worker's events since it last rested.
    bool rest(std::int64_t handled);

    // Sleeps for a moment without giving up its place. That counts as being idle.
    void nap(Duration time);

    // To be called between runs.
    void follow_slice_setting();

    Stopwatch& downstream() { return time_.downstream(); }

   private:
    bool sleep();

    Pool& pool_;
    TimeMeter::Member time_;
    Wakeup wakeup_;
    bool short_slice_ = true;
  };

  struct Setup {
    std::string name;
    std::size_t min = 1;
    std::size_t max = 1;
    Duration idle_timeout{};
    std::function<void(Worker&)> work;  // Returns when rest() says so. Must not throw.
    std::function<void()> on_wake;      // Called by each worker that begins to run.
  };

  struct Status {
    std::size_t size = 0;
    std::size_t peak = 0;
    std::size_t threads = 0;
    std::size_t min = 0;
    std::size_t max = 0;
  };

  Pool(Queue& queue, Setup setup);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // Starts `min` threads, or throws std::system_error.
  void start();

  // Comes as near to `size` as the bounds and the system allow, and returns the new size.
  std::size_t resize(std::size_t size);
  void set_bounds(std::size_t min, std::size_t max);

  // While paused, each worker parks at the end of its run.
  void set_paused(bool paused);

  // Takes effect in each thread when it next ends a run. See use_short_time_slice.
  void set_short_slices(bool wanted) { short_slices_.store(wanted, std::memory_order_relaxed); }

  // Ends each thread when it next rests.
  void dismiss();

  // Waits for every thread, after dismiss().
  void join();

  [[nodiscard]] Status status();
  TimeSplit read_time(TimePoint now) { return meter_.read(now); }

 private:
  void add_thread();
  void set_size(std::size_t size);
  bool retire(Wakeup& wakeup);

  Queue& queue_;
  const Setup setup_;
  TimeMeter meter_;
  std::atomic<bool> short_slices_{true};
  std::atomic<bool> may_retire_{false};  // There are more threads than the minimum.

  std::mutex mutex_;
  std::size_t min_;
  std::size_t max_;
  std::size_t size_ = 0;
  std::size_t peak_ = 0;
  bool paused_ = false;
  std::list<std::thread> threads_;
  std::thread retired_;  // Joined by the next thread to retire, or by join().
};

}  // namespace seda::scheduler
