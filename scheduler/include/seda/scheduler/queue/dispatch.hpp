#pragma once

#include <atomic>

#include "seda/scheduler/pool/parking.hpp"
#include "seda/scheduler/queue/backlog.hpp"
#include "seda/scheduler/queue/run_sizer.hpp"

namespace seda::scheduler {

// Decides how many workers a backlog needs awake, and wakes them. Thread-safe.
//
// A second worker is woken only for a whole run. A part of a run is under 50 µs of work, which the
// worker that is already awake will reach sooner than a sleeping one could.
class Dispatch {
 public:
  // `batch` is the size of a full batch, or 0 if there is none. Even a part batch wakes a worker.
  Dispatch(Backlog& backlog, std::int64_t most_run, std::int64_t batch)
      : backlog_{backlog}, sizer_{most_run}, batch_{batch} {}

  // Call this, without the intake's or the backlog's lock, after any change that may have made work
  // for a worker.
  void call_workers() {
    const std::int64_t waiting = backlog_.claimable();
    if (waiting > 0 || (ending() && backlog_.unclaimed() == 0)) {
      const bool hedged = waiting > 0 && hedged_.load(std::memory_order_relaxed);
      const std::int64_t runs =
          batch_ > 0 ? (waiting + batch_ - 1) / batch_ : waiting / sizer_.size();
      parking_.wake(runs + (hedged ? 1 : 0));
    }
  }

  // While set, one more worker is woken than the backlog needs.
  void set_hedged(bool hedged) { hedged_.store(hedged, std::memory_order_relaxed); }

  // While set, a worker is woken even for an empty backlog, so that it finds the queue drained.
  void set_ending(bool ending) { ending_ = ending; }
  // ending() is false while any pause is held.
  void add_pauses(int change) { pauses_ += change; }
  [[nodiscard]] bool ending() const {
    return ending_.load() && pauses_.load() == 0 && !backlog_.has_delayed();
  }

  Parking& parking() { return parking_; }
  RunSizer& sizer() { return sizer_; }

 private:
  Backlog& backlog_;
  RunSizer sizer_;
  const std::int64_t batch_;
  std::atomic<bool> ending_{false};
  std::atomic<int> pauses_{0};
  std::atomic<bool> hedged_{false};
  Parking parking_;
};

}  // namespace seda::scheduler
