#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "seda/scheduler/clock.hpp"
#include "seda/scheduler/fence.hpp"
#include "seda/scheduler/run.hpp"
#include "seda/scheduler/stopwatch.hpp"
#include "seda/scheduler/tally.hpp"

namespace seda::scheduler {

class Backlog;

// A worker's hold on a run of events. Only that worker calls these functions.
//
// Event 0 has begun once the claim is made. Each later one is the worker's only after begin() has
// said so, since the queue may take the rest back at any time. The worker destroys the events that
// it has begun. They count as completed unless it records another outcome.
class alignas(64) Claim {
 public:
  // `blocked` is the worker's time spent waiting for later queues.
  explicit Claim(const Stopwatch* blocked = nullptr) : blocked_{blocked} {}

  template <class T>
  [[nodiscard]] T* events() const {
    return static_cast<T*>(events_);
  }

  // The number of events claimed. Once begin() has refused, the number that the worker kept.
  [[nodiscard]] std::int64_t size() const { return kept_; }
  [[nodiscard]] std::int64_t sequence() const { return sequence_; }
  [[nodiscard]] unsigned attempts() const { return attempts_; }  // Before this one.

  [[nodiscard]] std::int64_t current() const { return begun_.load(std::memory_order_relaxed) - 1; }
  [[nodiscard]] void* current_event(const EventLayout& layout) const {
    return static_cast<std::byte*>(events_) + (static_cast<std::size_t>(current()) * layout.size);
  }

  // Since the claim was made, less the time blocked.
  [[nodiscard]] Duration time_in_handler(TimePoint now) const {
    return now - made_ - (blocked(now) - blocked_before_);
  }

  // Ends the event before `index` and asks for that one. False ends the run.
  bool begin(std::int64_t index) {
    begun_.store(index + 1, std::memory_order_release);
    // Pairs with the heavy fence in Backlog::take_back: either the taker sees that this event has
    // begun, or this thread sees the lowered limit and asks under the lock who has won.
    light_fence();
    if (index < limit_.load(std::memory_order_relaxed)) [[likely]] {
      return true;
    }
    return index < kept_ && contest(index);
  }

  // Starts fetching the data of an event that comes soon after `index`, since the core that made it
  // may be far away. Only for events that have a size.
  void look_ahead(std::int64_t index) const {
    constexpr std::int64_t distance = 3;
    constexpr std::int64_t cache_line = 64;
    if (index + distance < kept_) {
      const Extent* before = extents_ + index + distance;
      const auto* data = static_cast<const char*>(before[1].data);
      const std::int64_t bytes =
          data != nullptr ? std::min(before[1].end - before->end, 6 * cache_line) : 0;
      for (std::int64_t offset = 0; offset < bytes; offset += cache_line) {
        __builtin_prefetch(data + offset);
        light_fence();  // Or g++ takes the loop for one without effect, and drops it.
      }
    }
  }

  // What handling the run took, for the backlog to add up when the claim ends.
  void set_cost(Duration cost) { cost_ = cost; }

  // Gives the current event an outcome other than `completed`. False if a stop has already written
  // the event off.
  bool record(Outcome outcome);

  // Makes the current event the last, and gives the others back to the queue.
  void cut();

  // Keeps the memory of the run's events beyond the end of the claim.
  [[nodiscard]] std::shared_ptr<const Chunk> pin() const;

  // Cuts the run, and has `event` take the current one's place in the queue, to be claimed at
  // `due`. False if the queue is frozen. `event` is then still the caller's.
  bool postpone(Run& event, TimePoint due);

 private:
  friend class Backlog;

  bool contest(std::int64_t index);
  [[nodiscard]] Duration blocked(TimePoint now) const {
    return blocked_ != nullptr ? blocked_->total(now) : Duration{};
  }

  std::atomic<std::int64_t> begun_{0};  // One more than the size when the whole run has ended.
  std::atomic<std::int64_t> limit_{0};

  // Written only by the worker.
  Backlog* backlog_ = nullptr;  // Null between runs.
  void* events_ = nullptr;
  const Extent* extents_ = nullptr;
  std::int64_t kept_ = 0;
  std::int64_t sequence_ = 0;
  unsigned attempts_ = 0;
  TimePoint made_;
  const Stopwatch* blocked_;
  Duration blocked_before_{};
  Duration cost_{};

  // Guarded by the backlog's lock.
  Run unbegun_;                 // The events that the backlog does not yet know to have begun.
  std::int64_t owned_ = 0;      // The events before those.
  std::int64_t accounted_ = 0;  // The events whose outcome is in the tally.
  std::size_t place_ = 0;       // Its index in the backlog's list of claims.
};

}  // namespace seda::scheduler
