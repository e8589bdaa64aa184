#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "cutoff.hpp"
#include "graph/topology.hpp"

namespace seda::detail {

// Ends a pipeline by a deadline. request(), requested() and time_left() are thread-safe. Only the
// supervisor calls the rest.
//
// 1. Sources and inputs end, and each stage finishes once its senders have. Most stops end here.
//    - A slow stage defers the events that a source will send again, so that the stop need not wait
//      for them. A quick one drains, which spares the next run the work.
//    - Stages that feed only a broken one are emptied, or they would work on for nobody.
//    - Executors close last, since any stage may post to them.
// 2. When the time to drain is over, the Cutoff takes its steps.
class Shutdown {
 public:
  Shutdown(Topology& topology, BlockingTasks& blocking_tasks, const scheduler::RunningClock& clock)
      : topology_{topology}, clock_{clock}, cutoff_{topology, blocking_tasks} {}

  // Both durations count from now. A later call can only shorten them.
  void request(Duration drain, Duration timeout);
  [[nodiscard]] bool requested();
  [[nodiscard]] Duration time_left();  // Very long if there is no stop.

  // Takes the steps that are due, and returns when to call again.
  TimePoint advance(TimePoint now);

  // Whether every stage has finished by itself, or all have been written off.
  [[nodiscard]] bool ended() const { return written_off_ || (!overdue_ && all_finished()); }
  [[nodiscard]] bool written_off() const { return written_off_; }

  // The stages whose code had not finished at the deadline.
  [[nodiscard]] const std::vector<const Node*>& stuck() const { return cutoff_.stuck(); }

 private:
  [[nodiscard]] bool all_finished() const;
  bool defer_in_slow_stages();
  bool empty_useless_stages();
  bool close_idle_executors();
  void close_executors();

  Topology& topology_;
  const scheduler::RunningClock& clock_;
  Cutoff cutoff_;
  std::optional<std::uint64_t> received_when_idle_;  // The executors' tasks, at the last check.
  bool overdue_ = false;
  bool written_off_ = false;

  std::mutex mutex_;
  bool requested_ = false;
  TimePoint drain_until_ = never;  // Both are on the running clock.
  TimePoint deadline_ = never;
};

}  // namespace seda::detail
