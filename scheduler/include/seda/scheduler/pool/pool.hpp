#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "seda/scheduler/os/time_slice.hpp"
#include "seda/scheduler/pool/time_meter.hpp"
#include "seda/scheduler/queue/queue.hpp"

namespace seda::scheduler {

// The threads that serve one queue. Thread-safe.
//
// The pool's size is the number of workers that may run at once. When the pool shrinks, each
// surplus worker parks at the end of its run. A thread that stays parked for the idle timeout
// retires.
// min <= size <= max always holds. After start(), so does size <= threads, except while a thread
// that was set aside or has withdrawn is yet to be replaced.
class Pool {
 public:
  // One thread's own handle on the pool, which is passed to `Setup::work`.
  class Thread {
   public:
    explicit Thread(Pool& pool);

    // Counts the thread as a worker. Until then it counts as idle, and no event waits for it.
    void enter();

    // Call instead of enter() if the thread cannot work. The pool shrinks, and starts no other
    // thread for a second.
    void withdraw();

    // Keeps the thread from retiring until it has been idle this long, even if the pool's idle
    // timeout is shorter.
    void keep_for(Duration idle) { least_idle_ = idle; }

    // Sleeps until there is work. False if the thread should end.
    // `handled` counts the worker's events since it last rested. `answered` says that the worker
    // may just have replied to a request. If so, and its last rest was very short, the worker stays
    // awake for a moment in case the next request comes as quickly.
    bool rest(std::int64_t handled, bool answered);

    // Sleeps without parking, so the worker still counts as awake. The time is measured as idle.
    void nap(Duration time);

    void end_run(TimePoint now);

    Stopwatch& downstream() { return time_.downstream(); }

   private:
    friend class Pool;

    bool await_next_request(TimePoint since);
    bool sleep();
    void use_slice() const;

    Pool& pool_;
    TimeMeter::Member time_;
    const std::thread::id id_ = std::this_thread::get_id();
    Chunk::Recycler recycler_;
    Wakeup wakeup_;
    TimeSlice slice_;
    Duration least_idle_{};
    Duration last_rest_ = Duration::max();
  };

  struct Setup {
    std::string name;
    std::size_t min = 1;
    std::size_t max = 1;
    Duration idle_timeout{};
    // The body of each thread. It calls enter(), works until rest() is false, and must not throw.
    std::function<void(Thread&)> work;
    std::function<void()> on_wake;  // Called by each worker when it enters or wakes.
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

  // Lets at most `workers` run, whatever the size. The others park at the end of their runs.
  void set_throttle(std::optional<std::size_t> workers);

  // Takes effect in each thread when it next ends a run.
  void set_time_slice(TimeSlice slice) { slice_.store(slice, std::memory_order_relaxed); }

  // Stops counting a thread that is stuck in its work, and gives the thread the lowest priority.
  // Its `work` must return without calling rest() again.
  void set_aside(Thread& thread);

  // Replaces the threads that were set aside or have withdrawn. False if not all could be started.
  bool replenish();

  // Gets one more worker to look at the queue once, beyond the size if need be.
  void call_extra_worker();

  // Ends each thread when it next rests.
  void dismiss();

  // Waits for every thread, after dismiss().
  void join();

  [[nodiscard]] Status status();
  [[nodiscard]] std::size_t threads() const { return thread_count_.load(); }
  TimeMeter& meter() { return meter_; }

 private:
  static constexpr std::size_t unthrottled = std::numeric_limits<std::size_t>::max();

  void add_thread();
  void set_size(std::size_t size);
  bool add_threads(std::size_t total);
  bool retire(Wakeup& wakeup);
  void leave();
  void end_thread();

  Queue& queue_;
  const Setup setup_;
  TimeMeter meter_;
  const bool chooses_slices_ = may_choose_time_slice();
  std::atomic<TimeSlice> slice_{TimeSlice::brief};  // Until the stage turns out not to be light.
  std::atomic<std::size_t> thread_count_{0};
  std::atomic<int> starting_{0};  // Threads that have neither entered nor withdrawn yet.
  std::atomic<std::size_t> throttle_{unthrottled};
  std::atomic<bool> may_retire_{false};  // There are more threads than the minimum.

  std::mutex mutex_;
  std::size_t min_;
  std::size_t max_;
  std::size_t size_ = 0;
  std::size_t peak_ = 0;
  TimePoint paused_until_;  // No thread is started before this.
  std::list<std::thread> threads_;
  std::list<std::thread> leaving_;  // Retired, withdrawn or set aside.
  std::thread ended_;               // The last thread to have left and ended. See end_thread().
};

}  // namespace seda::scheduler
