#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <utility>

namespace bench {

// The bounded queue that most programs write for themselves.
template <class T>
class MutexQueue {
 public:
  explicit MutexQueue(std::size_t capacity) : capacity_{capacity} {}

  void push(T event) {
    std::unique_lock lock{mutex_};
    has_room_.wait(lock, [this] { return events_.size() < capacity_; });
    events_.push_back(std::move(event));
    lock.unlock();
    has_events_.notify_one();
  }

  T pop() {
    std::unique_lock lock{mutex_};
    has_events_.wait(lock, [this] { return !events_.empty(); });
    T event = std::move(events_.front());
    events_.pop_front();
    lock.unlock();
    has_room_.notify_one();
    return event;
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_events_;
  std::deque<T> events_;
};

}  // namespace bench
