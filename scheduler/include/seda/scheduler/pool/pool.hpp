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
// Its size is the number of workers that may run at once. Shrinking parks the surplus as soon as
// each has ended its run; a thread that stays parked for the idle timeout retires.
// At all times, min <= size <= max, and size <= threads once started, unless a
// thread that was set aside or has withdrawn has yet to be replaced.
class Pool {
 public:
  // What a thread of the pool knows about itself.
  class Thread {
   public:
    explicit Thread(Pool& pool);

    // Counts the thread as a worker. Until then it is idle, and no event waits for it.
    void enter();

    // In the place of enter(), for a thread that cannot work. The pool shrinks, and for a while
    // starts no other.
    void withdraw();

    // It retires only after this long, even if the pool's idle timeout is shorter.
    void keep_for(Duration idle) { least_idle_ = idle; }

    // Sleeps until there is work. False if the thread should end.
    // `handled` counts the worker's events since it last rested. If it has just `answered` a
    // sender, and the last one came back at once, it stays awake for as long as that took.
    bool rest(std::int64_t handled, bool answered);

    // Sleeps for a moment without giving up its place. That counts as being idle.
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
    std::function<void(Thread&)> work;  // From enter() until rest() says so. Must not throw.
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

  // Lets only so many workers run, whatever the size. The others park at the end of their runs.
  void set_throttle(std::optional<std::size_t> workers);

  // Takes effect in each thread when it next ends a run.
  void set_time_slice(TimeSlice slice) { slice_.store(slice, std::memory_order_relaxed); }

  // Stops counting a thread that is stuck in its work, and gives it the lowest priority. Its `work`
  // must return without another rest().
  void set_aside(Thread& thread);

  // Replaces the threads that were set aside or have withdrawn. False if the system has too few.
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
  std::atomic<int> starting_{0};  // They have neither entered nor withdrawn.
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
  std::thread ended_;
};

}  // namespace seda::scheduler
