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
// Event 0 has begun as soon as the claim is made. A later event belongs to the worker only once
// begin() has returned true for it, since the queue may take the rest of the run back at any time.
// The worker destroys the events that it has begun. Each counts as completed unless the worker
// records another outcome.
class alignas(64) Claim {
 public:
  // Keeps the memory and the keys that a stuck thread still uses after its claim has ended.
  struct Pin {
    std::vector<std::shared_ptr<const Chunk>> chunks;
    std::vector<Tag> keys;  // These keys count as stuck until Queue::unpin.
  };

  // `blocked` measures the worker's waits for later queues. `output_has_left` says whether the
  // later queues have accepted all that the worker has emitted, and may be called by any thread.
  explicit Claim(
      const Stopwatch* blocked = nullptr,
      std::function<bool()> output_has_left = [] { return true; })
      : blocked_{blocked}, output_has_left_{std::move(output_has_left)} {}

  // The claimed events, as an array. A batch is not contiguous: use batch() for it.
  template <class T>
  [[nodiscard]] T* events() const {
    return static_cast<T*>(first_.event);
  }

  // The number of events claimed. Once begin() has returned false, the number that the worker kept.
  [[nodiscard]] std::int64_t size() const { return kept_; }
  [[nodiscard]] std::int64_t sequence() const { return first_.sequence; }
  // Whether any of the events may have an event context.
  [[nodiscard]] bool traced() const { return first_.event_context != nullptr; }

  // Whether the worker is to defer the events that can be deferred. See Backlog::begin_deferring.
  [[nodiscard]] bool defers() const { return defers_; }

  // If not null, the error with which the events must fail without being handled.
  [[nodiscard]] const std::exception_ptr& flaw() const { return holding_.flaw; }

  [[nodiscard]] std::int64_t current() const { return begun_.load(std::memory_order_relaxed) - 1; }
  [[nodiscard]] Slot slot(std::int64_t index) const;
  [[nodiscard]] Slot current_slot() const { return slot(current()); }

  // Empty unless the queue makes batches.
  [[nodiscard]] std::span<const Slot> batch() const { return batch_; }

  // The time since the claim was made, less waits for later queues and pauses of the process.
  [[nodiscard]] Duration time_in_handler(TimePoint now) const {
    return std::max(now - claimed_at_ - (excluded_time(now) - excluded_before_), Duration{1});
  }

  // Ends the event before `index`, and asks to begin event `index`. False if the run is over.
  bool begin(std::int64_t index) {
    begun_.store(index + 1, std::memory_order_release);
    // Pairs with the heavy fence in Backlog::take_back: either take_back() sees that this event has
    // begun, or this thread sees the lowered limit and asks under the lock who has the event.
    light_fence();
    if (index < limit_.load(std::memory_order_relaxed)) [[likely]] {
      return true;
    }
    return index < kept_ && contest(index);
  }

  bool begin_next() { return begin(current() + 1); }

  // While stepwise, begin() still ends the previous event but always returns false, and resume()
  // gives the real answer. This makes a loop over the run return after each event.
  void set_stepwise(bool stepwise);
  bool resume() { return current() < kept_ && confirm(current()); }

  // Prefetches the data of an event a little after `index`. Only for events that have a size.
  void look_ahead(std::int64_t index) const {
    constexpr std::int64_t distance = 3;
    if (index + distance < kept_) {
      prefetch(first_.before + index + distance);
    }
  }

  // Sets the time that handling the run took. The backlog adds it to its costs when the claim ends.
  void set_cost(Duration cost) { cost_ = cost; }

  // Gives the current event an outcome other than `completed`. False if a stop has already written
  // the event off.
  bool record(Outcome outcome);

  // Makes the current event the last of the run, and gives the later ones back to the queue.
  void cut();

  // Cuts the run, and keeps the memory and the keys of the events in the handler beyond the end of
  // the claim.
  [[nodiscard]] Pin pin();

  // Cuts the run, and queues `event` in place of the current event, to be claimed at `due`. False
  // if the queue is frozen, in which case the caller still owns `event`.
  bool postpone(Run& event, TimePoint due);

 private:
  friend class Backlog;

  bool contest(std::int64_t index);
  bool confirm(std::int64_t index);
  [[nodiscard]] std::span<const Tag> tags(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] Duration excluded_time(TimePoint now) const {
    return (blocked_ != nullptr ? blocked_->total(now) : Duration{}) +
           (clock_ != nullptr ? clock_->paused(now) : Duration{});
  }

  // How many events have begun, or one more than size() once the whole run has ended.
  std::atomic<std::int64_t> begun_{0};
  std::atomic<std::int64_t> limit_{0};  // begin() needs no lock for an index below this.

  // Written only by the worker.
  Backlog* backlog_ = nullptr;  // Null between runs.
  std::int64_t kept_ = 0;
  Slot first_;
  std::size_t event_size_ = 0;
  std::vector<Slot> batch_;
  bool stepwise_ = false;
  bool defers_ = false;
  TimePoint claimed_at_;
  const Stopwatch* blocked_;
  const RunningClock* clock_ = nullptr;
  Duration excluded_before_{};
  Duration cost_{};
  const std::function<bool()> output_has_left_;

  // Guarded by the backlog's lock.
  Run unbegun_;                 // The events that the backlog does not yet know to have begun.
  std::int64_t owned_ = 0;      // How many events come before `unbegun_`.
  std::int64_t accounted_ = 0;  // How many events have their outcome in the tally.
  std::size_t index_ = 0;       // This claim's index in the backlog's list of claims.
  Holding holding_;
  std::vector<std::shared_ptr<const Chunk>> chunks_;  // Keeps the events of a batch alive.
};

}  // namespace seda::scheduler
