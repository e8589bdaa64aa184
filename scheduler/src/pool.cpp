#include "seda/scheduler/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "seda/scheduler/thread.hpp"

namespace seda::scheduler {

Pool::Thread::Thread(Pool& pool) : pool_{pool}, time_{pool.meter_}, slice_{pool.slice_.load()} {
  use_slice();
}

bool Pool::Thread::rest(std::int64_t handled) {
  time_.busy().stop(Clock::now());
  if (!pool_.queue_.linger_for_work(handled) && !sleep()) {
    return false;
  }
  time_.busy().start(Clock::now());
  return !pool_.queue_.parking().dismissed();
}

void Pool::Thread::nap(Duration time) {
  time_.busy().stop(Clock::now());
  std::this_thread::sleep_for(time);
  time_.busy().start(Clock::now());
}

void Pool::Thread::end_run(TimePoint now) {
  time_.note_cpu_time(now);
  if (const TimeSlice wanted = pool_.slice_.load(std::memory_order_relaxed); slice_ != wanted) {
    slice_ = wanted;
    use_slice();
  }
}

void Pool::Thread::use_slice() const {
  if (pool_.chooses_slices_) {
    use_time_slice(slice_);
  }
}

// False if the thread has retired.
bool Pool::Thread::sleep() {
  pool_.queue_.park(wakeup_);
  // A timer costs every wake-up some latency, so a thread that cannot retire sets none.
  while (!wakeup_.wait_until(pool_.may_retire_ ? after(pool_.setup_.idle_timeout) : never)) {
    if (pool_.retire(wakeup_)) {
      return false;
    }
  }
  pool_.queue_.parking().resume();
  pool_.setup_.on_wake();
  return true;
}

Pool::Pool(Queue& queue, Setup setup)
    : queue_{queue}, setup_{std::move(setup)}, min_{setup_.min}, max_{setup_.max} {}

Pool::~Pool() {
  dismiss();
  join();
}

void Pool::start() {
  const std::lock_guard lock{mutex_};
  set_size(min_);
  while (threads_.size() < min_) {
    add_thread();
  }
  peak_ = size_;
}

void Pool::add_thread() {
  std::list<std::thread> added(1);  // Allocated first, so that a running thread is never lost.
  added.front() = start_thread(setup_.name, [this] {
    queue_.parking().arrive();
    Thread thread{*this};
    setup_.on_wake();
    setup_.work(thread);
    std::unique_lock lock{mutex_};
    end_own_thread(aside_, lock);
  });
  threads_.splice(threads_.end(), added);
  ++thread_count_;
}

bool Pool::add_threads(std::size_t total) try {
  while (threads_.size() < total && !queue_.parking().dismissed()) {
    add_thread();
  }
  return true;
} catch (const std::system_error&) {
  return false;
}

void Pool::set_size(std::size_t size) {
  size_ = size;
  may_retire_ = std::max(threads_.size(), size) > min_;
  queue_.set_worker_limit(static_cast<std::int64_t>(std::min(size, throttle_.load())));
}

std::size_t Pool::resize(std::size_t size) {
  const std::lock_guard lock{mutex_};
  if (queue_.parking().dismissed()) {
    return size_;
  }
  set_size(std::clamp(size, min_, max_));
  if (!add_threads(size_)) {
    set_size(std::max(threads_.size(),
                      min_));  // The caller sees the shortfall, and may ask again later.
  }
  peak_ = std::max(peak_, size_);
  return size_;
}

void Pool::set_bounds(std::size_t min, std::size_t max) {
  std::unique_lock lock{mutex_};
  min_ = min;
  max_ = max;
  const std::size_t size = size_;
  lock.unlock();
  resize(size);
  queue_.parking().wake_all();  // Those that parked with no timer may now have to set one.
}

void Pool::set_throttle(std::optional<std::size_t> workers) {
  if (const std::size_t most = workers.value_or(unthrottled); throttle_.exchange(most) != most) {
    const std::lock_guard lock{mutex_};
    set_size(size_);
  }
}

bool Pool::retire(Wakeup& wakeup) {
  std::unique_lock lock{mutex_};
  if (threads_.size() <= min_ || !queue_.parking().withdraw(wakeup)) {
    return false;
  }
  --thread_count_;
  end_own_thread(threads_, lock);
  return true;
}

// Takes the calling thread off a list, if it is there, for another to join.
void Pool::end_own_thread(std::list<std::thread>& list, std::unique_lock<std::mutex>& lock) {
  const auto self = std::ranges::find(list, std::this_thread::get_id(), &std::thread::get_id);
  if (self == list.end()) {
    return;
  }
  std::thread previous = std::exchange(retired_, std::move(*self));
  list.erase(self);
  if (&list == &threads_) {
    set_size(std::min(size_, threads_.size()));
  }
  lock.unlock();
  if (previous.joinable()) {
    previous.join();
  }
}

void Pool::set_aside(Thread& thread) {
  const std::lock_guard lock{mutex_};
  const auto found = std::ranges::find(threads_, thread.id_, &std::thread::get_id);
  const sched_param none{};
  ::pthread_setschedparam(found->native_handle(), SCHED_IDLE, &none);
  aside_.splice(aside_.end(), threads_, found);
  --thread_count_;
  thread.time_.withdraw();
  queue_.depart();
}

bool Pool::replenish() {
  const std::lock_guard lock{mutex_};
  return add_threads(size_);
}

void Pool::call_extra_worker() {
  const std::lock_guard lock{mutex_};
  if (!queue_.parking().wake_one()) {
    may_retire_ = true;
    add_threads(threads_.size() + 1);
  }
}

void Pool::dismiss() {
  const std::lock_guard lock{mutex_};
  queue_.parking().dismiss();
}

void Pool::join() {
  std::unique_lock lock{mutex_};
  std::list<std::thread> threads = std::exchange(threads_, {});
  thread_count_ = 0;
  threads.splice(threads.end(), aside_);
  threads.push_back(std::move(retired_));
  lock.unlock();
  for (std::thread& thread : threads) {
    if (thread.joinable()) {
      thread.join();
    }
  }
}

Pool::Status Pool::status() {
  const std::lock_guard lock{mutex_};
  return {.size = size_, .peak = peak_, .threads = threads_.size(), .min = min_, .max = max_};
}

}  // namespace seda::scheduler
