#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "topology.hpp"

namespace seda::detail {

// Ends a pipeline by a deadline. request() is thread-safe; advance() is the supervisor's.
//
// 1. Sources and inputs end, and each stage finishes once those before it have. Most stops end
// here.
// 2. When the time to drain is over, every stage that does not serve a `failed` output freezes, and
//    its waiting events are swept to `failed`. Without the sweeps, blocked senders would never end.
// 3. Halfway through the remaining time, those stages count as finished even if a handler is stuck.
//    Without that, the readers of `failed` would never get their last call to flush.
// 4. At the deadline, or once nothing runs, whatever is left anywhere is written off, upstream
// first, so that what one
//    stage lets go of is still counted by the next.
class Shutdown {
 public:
  explicit Shutdown(Topology& topology) : topology_{topology} {}

  // Each moment can only come forward.
  void request(TimePoint drain_until, TimePoint deadline);
  [[nodiscard]] bool requested();

  // Takes the steps that are due, and returns when to call again.
  TimePoint advance(TimePoint now);

  // Whether every stage has finished by itself, or all have been written off.
  [[nodiscard]] bool ended() const { return written_off_ || (!frozen_ && all_finished()); }
  [[nodiscard]] bool written_off() const { return written_off_; }

  // The stages whose code was still running at the deadline.
  [[nodiscard]] const std::vector<const Node*>& stuck() const { return stuck_; }

 private:
  [[nodiscard]] bool all_finished() const;
  void freeze();
  void write_off();

  Topology& topology_;
  bool frozen_ = false;
  bool written_off_ = false;
  std::vector<const Node*> stuck_;

  std::mutex mutex_;
  bool requested_ = false;
  TimePoint drain_until_ = never;
  TimePoint deadline_ = never;
};

}  // namespace seda::detail
