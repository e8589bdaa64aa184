#include "per_worker_handlers.hpp"

#include <format>

#include "seda/stages/text.hpp"

namespace seda::detail {

std::unique_ptr<Handler> PerWorkerHandlers::make_handler(scheduler::Pool::Thread& thread) {
  // So that a pool whose size goes up and down spends next to none of its time in the factory.
  constexpr int idle_time_per_making = 1000;
  std::unique_ptr<Handler> handler;
  ++making_;
  try {
    const TimePoint begun = Clock::now();
    handler = ended() ? nullptr : maker_.make_for_worker();
    thread.keep_for(idle_time_per_making * (Clock::now() - begun));
  } catch (...) {
    --making_;
    thread.withdraw();
    note_failure(std::current_exception());
    return nullptr;
  }
  std::unique_lock lock{mutex_};
  if (ended_) {
    lock.unlock();
    handler = nullptr;
    --making_;
    return nullptr;
  }
  --making_;
  ++equipped_;
  changed_.notify_all();
  return handler;
}

void PerWorkerHandlers::note_failure(const std::exception_ptr& error) {
  if (const std::scoped_lock lock{mutex_}; !started_) {
    error_at_start_ = error;
    changed_.notify_all();
    return;
  }
  failure_reporter_.log(std::format("cannot add a worker for now: {}", describe(error)));
}

void PerWorkerHandlers::await_start(std::size_t threads) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return equipped_ >= threads || error_at_start_; });
  if (error_at_start_) {
    std::rethrow_exception(error_at_start_);
  }
  started_ = true;
}

bool PerWorkerHandlers::end() {
  const std::scoped_lock lock{mutex_};
  ended_ = true;
  return close_if_done();
}

bool PerWorkerHandlers::ended() {
  const std::scoped_lock lock{mutex_};
  return ended_;
}

bool PerWorkerHandlers::may_flush(bool retiring) {
  const std::scoped_lock lock{mutex_};
  return (ended_ || retiring) && !closed_;
}

bool PerWorkerHandlers::leave() {
  const std::scoped_lock lock{mutex_};
  --equipped_;
  return close_if_done();
}

// Stuck threads are counted under the lock, so the stage waits for one that has returned and been
// allowed to flush.
bool PerWorkerHandlers::close_if_done() {
  return ended_ && equipped_ <= stuck_() && !std::exchange(closed_, true);
}

}  // namespace seda::detail
