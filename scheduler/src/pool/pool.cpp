#include "seda/scheduler/pool/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "seda/scheduler/os/memory.hpp"
#include "seda/scheduler/os/thread.hpp"

namespace seda::scheduler {

Pool::Thread::Thread(Pool& pool) : pool_{pool}, time_{pool.meter_}, slice_{pool.slice_.load()} {
  use_slice();
  time_.end_work(Clock::now());
}

void Pool::Thread::enter() {
  time_.begin_work(Clock::now());
  pool_.queue_.parking().arrive();
  --pool_.starting_;
  pool_.setup_.on_wake();
}

void Pool::Thread::withdraw() {
  const std::scoped_lock lock{pool_.mutex_};
  pool_.paused_until_ = after(std::chrono::seconds{1});
  pool_.leave();
  --pool_.starting_;
}

bool Pool::Thread::rest(std::int64_t handled, bool answered) {
  const TimePoint since = Clock::now();
  time_.end_work(since);
  if (!(answered && await_next_request(since)) && !pool_.queue_.linger_for_work(handled) &&
      !sleep()) {
    return false;
  }
  const TimePoint now = Clock::now();
  last_rest_ = now - since;
  time_.begin_work(now);
  return !pool_.queue_.parking().dismissed();
}

// Stays awake for a sender that makes one request after another. Waking a worker would be half of
// the time that such a sender waits for each reply.
bool Pool::Thread::await_next_request(TimePoint since) {
  constexpr Duration brief = std::chrono::microseconds{60};
  constexpr std::int64_t a_few_rounds = 256;
  Queue& queue = pool_.queue_;
  while (last_rest_ < brief && Clock::now() - since < brief && !queue.parking().over_limit()) {
    if (queue.linger_for_work(a_few_rounds)) {
      return true;
    }
  }
  return false;
}

void Pool::Thread::nap(Duration time) {
  time_.end_work(Clock::now());
  std::this_thread::sleep_for(time);
  time_.begin_work(Clock::now());
}

void Pool::Thread::end_run(TimePoint now) {
  time_.end_run(now);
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
  while (true) {
    // A timer costs every wake-up some latency, so a thread that cannot retire sets none.
    const TimePoint retirement =
        pool_.may_retire_ ? after(std::max(pool_.setup_.idle_timeout, least_idle_)) : never;
    const TimePoint batch_due = pool_.queue_.batch_due();
    if (wakeup_.wait_until(std::min(retirement, batch_due))) {
      break;
    }
    if (batch_due <= retirement) {
      pool_.queue_.release_due_batch();
    } else if (pool_.retire(wakeup_)) {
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
  const std::scoped_lock lock{mutex_};
  set_size(min_);
  while (threads_.size() < min_) {
    add_thread();
  }
  peak_ = size_;
}

void Pool::add_thread() {
  std::list<std::thread> added(1);  // Allocated first, so that a running thread is never lost.
  added.front() = start_thread(setup_.name, [this] {
    Thread thread{*this};
    setup_.work(thread);
    end_thread();
  });
  threads_.splice(threads_.end(), added);
  ++thread_count_;
  ++starting_;
}

bool Pool::add_threads(std::size_t total) try {
  const std::size_t most = threads_.size() < total ? threads_.size() + threads_that_fit() : total;
  while (threads_.size() < total && !queue_.parking().dismissed()) {
    if (threads_.size() == most || Clock::now() < paused_until_) {
      return false;
    }
    add_thread();
  }
  return true;
} catch (const std::system_error&) {
  return false;
}

void Pool::set_size(std::size_t size) {
  size_ = size;
  const bool may_retire = std::max(threads_.size(), size) > min_;
  if (!may_retire_.exchange(may_retire) && may_retire) {
    queue_.parking().wake_all();  // Threads that parked with no timer must now set one.
  }
  queue_.set_worker_limit(static_cast<std::int64_t>(std::min(size, throttle_.load())));
}

std::size_t Pool::resize(std::size_t size) {
  const std::scoped_lock lock{mutex_};
  if (queue_.parking().dismissed()) {
    return size_;
  }
  set_size(std::clamp(size, min_, max_));
  if (!add_threads(size_)) {
    // The caller sees the shortfall, and may ask again later.
    set_size(std::max(threads_.size(), min_));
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
}

void Pool::set_throttle(std::optional<std::size_t> workers) {
  if (const std::size_t most = workers.value_or(unthrottled); throttle_.exchange(most) != most) {
    const std::scoped_lock lock{mutex_};
    set_size(size_);
  }
}

bool Pool::retire(Wakeup& wakeup) {
  const std::scoped_lock lock{mutex_};
  // A thread that is still starting may never work, so it cannot replace this one.
  const std::size_t needed = min_ + static_cast<std::size_t>(starting_.load());
  if (threads_.size() <= needed || !queue_.parking().withdraw(wakeup)) {
    return false;
  }
  leave();
  return true;
}

// Stops counting the calling thread.
void Pool::leave() {
  const auto self = std::ranges::find(threads_, std::this_thread::get_id(), &std::thread::get_id);
  if (self != threads_.end()) {
    leaving_.splice(leaving_.end(), threads_, self);
    --thread_count_;
    set_size(std::max(std::min(size_, threads_.size()), min_));
  }
}

// Each thread that has left the pool is joined by the next one to end, so that ended threads do not
// pile up until join().
void Pool::end_thread() {
  std::unique_lock lock{mutex_};
  const auto self = std::ranges::find(leaving_, std::this_thread::get_id(), &std::thread::get_id);
  if (self == leaving_.end()) {
    return;
  }
  std::thread previous = std::exchange(ended_, std::move(*self));
  leaving_.erase(self);
  lock.unlock();
  if (previous.joinable()) {
    previous.join();
  }
}

void Pool::set_aside(Thread& thread) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::find(threads_, thread.id_, &std::thread::get_id);
  const sched_param none{};
  ::pthread_setschedparam(found->native_handle(), SCHED_IDLE, &none);
  leaving_.splice(leaving_.end(), threads_, found);
  --thread_count_;
  thread.time_.withdraw();
  queue_.depart();
}

bool Pool::replenish() {
  const std::scoped_lock lock{mutex_};
  return add_threads(size_);
}

void Pool::call_extra_worker() {
  const std::scoped_lock lock{mutex_};
  if (!queue_.parking().wake_one() && starting_ == 0) {
    may_retire_ = true;
    add_threads(threads_.size() + 1);
  }
}

void Pool::dismiss() {
  const std::scoped_lock lock{mutex_};
  queue_.parking().dismiss();
}

void Pool::join() {
  std::unique_lock lock{mutex_};
  std::list<std::thread> threads = std::exchange(threads_, {});
  thread_count_ = 0;
  threads.splice(threads.end(), leaving_);
  threads.push_back(std::move(ended_));
  lock.unlock();
  for (std::thread& thread : threads) {
    if (thread.joinable()) {
      thread.join();
    }
  }
}

Pool::Status Pool::status() {
  const std::scoped_lock lock{mutex_};
  return {.size = size_, .peak = peak_, .threads = threads_.size(), .min = min_, .max = max_};
}

}  // namespace seda::scheduler
