#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "seda/scheduler/os/fence.hpp"
#include "seda/scheduler/queue/run.hpp"
#include "seda/scheduler/queue/tally.hpp"
#include "seda/scheduler/select/selector.hpp"
#include "seda/scheduler/time/clock.hpp"
#include "seda/scheduler/time/running_clock.hpp"
#include "seda/scheduler/time/stopwatch.hpp"

namespace seda::scheduler {

class Backlog;

// A worker's hold on a run of events. Only that worker calls these functions.
//
// Event 0 has begun once the claim is made. Each later one is the worker's only after begin() has
// said so, since the queue may take the rest back at any time. The worker destroys the events that
// it has begun. They count as completed unless it records another outcome.
class alignas(64) Claim {
 public:
  // What a stuck thread still needs after its claim has ended.
  struct Pin {
    std::vector<std::shared_ptr<const Chunk>> chunks;
    std::vector<Tag> keys;  // They count as stuck, until Queue::unpin.
  };

  // `blocked` is the worker's time spent waiting for later queues. `output_has_left` tells any
  // thread whether those have accepted all that the worker has emitted.
  explicit Claim(
      const Stopwatch* blocked = nullptr,
      std::function<bool()> output_has_left = [] { return true; })
      : blocked_{blocked}, output_has_left_{std::move(output_has_left)} {}

  // They lie side by side, except in a batch.
  template <class T>
  [[nodiscard]] T* events() const {
    return static_cast<T*>(first_.event);
  }

  // The number of events claimed. Once begin() has refused, the number that the worker kept.
  [[nodiscard]] std::int64_t size() const { return kept_; }
  [[nodiscard]] std::int64_t sequence() const { return first_.sequence; }
  [[nodiscard]] bool traced() const { return first_.event_context != nullptr; }

  // Whether its events are to be deferred where they can be. See Backlog::begin_deferring.
  [[nodiscard]] bool defers() const { return defers_; }

  // Why the events must fail without being handled, if they must.
  [[nodiscard]] const std::exception_ptr& flaw() const { return holding_.flaw; }

  [[nodiscard]] std::int64_t current() const { return begun_.load(std::memory_order_relaxed) - 1; }
  [[nodiscard]] Slot slot(std::int64_t index) const;
  [[nodiscard]] Slot current_slot() const { return slot(current()); }

  // Empty unless the queue makes batches.
  [[nodiscard]] std::span<const Slot> batch() const { return batch_; }

  // Since the claim was made, less the time blocked or paused.
  [[nodiscard]] Duration time_in_handler(TimePoint now) const {
    return std::max(now - made_ - (time_off(now) - time_off_before_), Duration{1});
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

  bool begin_next() { return begin(current() + 1); }

  // While set, begin() ends the event before but always says no, and resume() gives its true
  // answer. So a loop over the run can be made to return after each event.
  void set_stepwise(bool stepwise);
  bool resume() { return current() < kept_ && confirm(current()); }

  // Starts fetching the data of an event that comes soon after `index`. Only for those with a size.
  void look_ahead(std::int64_t index) const {
    constexpr std::int64_t distance = 3;
    if (index + distance < kept_) {
      prefetch(first_.before + index + distance);
    }
  }

  // What handling the run took, for the backlog to add up when the claim ends.
  void set_cost(Duration cost) { cost_ = cost; }

  // Gives the current event an outcome other than `completed`. False if a stop has already written
  // the event off.
  bool record(Outcome outcome);

  // Makes the current event the last, and gives the others back to the queue.
  void cut();

  // Cuts the run, and keeps what the events in the handler use beyond the end of the claim.
  [[nodiscard]] Pin pin();

  // Cuts the run, and has `event` take the current one's place in the queue, to be claimed at
  // `due`. False if the queue is frozen. `event` is then still the caller's.
  bool postpone(Run& event, TimePoint due);

 private:
  friend class Backlog;

  bool contest(std::int64_t index);
  bool confirm(std::int64_t index);
  [[nodiscard]] std::span<const Tag> tags(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] Duration time_off(TimePoint now) const {
    return (blocked_ != nullptr ? blocked_->total(now) : Duration{}) +
           (clock_ != nullptr ? clock_->paused(now) : Duration{});
  }

  std::atomic<std::int64_t> begun_{0};  // One more than the size when the whole run has ended.
  std::atomic<std::int64_t> limit_{0};

  // Written only by the worker.
  Backlog* backlog_ = nullptr;  // Null between runs.
  std::int64_t kept_ = 0;
  Slot first_;
  std::size_t event_size_ = 0;
  std::vector<Slot> batch_;
  bool stepwise_ = false;
  bool defers_ = false;
  TimePoint made_;
  const Stopwatch* blocked_;
  const RunningClock* clock_ = nullptr;
  Duration time_off_before_{};
  Duration cost_{};
  const std::function<bool()> output_has_left_;

  // Guarded by the backlog's lock.
  Run unbegun_;                 // The events that the backlog does not yet know to have begun.
  std::int64_t owned_ = 0;      // The events before those.
  std::int64_t accounted_ = 0;  // The events whose outcome is in the tally.
  std::size_t place_ = 0;       // Its index in the backlog's list of claims.
  Holding holding_;
  std::vector<std::shared_ptr<const Chunk>> chunks_;  // Those of a batch.
};

}  // namespace seda::scheduler
