#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "errands.hpp"
#include "topology.hpp"

namespace seda::detail {

// Ends a pipeline by a deadline. request() is thread-safe; the rest is the supervisor's.
//
// 1. Sources and inputs end, and each stage finishes once those before it have. Most stops
//    end here. Stages that feed only a broken one are emptied, or they would work on for nobody.
//    Executors close last, since any stage may post to them.
// 2. When the time to drain is over, the stages that serve no `failed` output freeze, and their
//    waiting events are swept to `failed`. Without the sweeps, blocked senders would never end.
// 3. Halfway through the remaining time, those stages count as finished even if a handler is stuck.
//    Without that, the readers of `failed` would never get their last call to flush.
// 4. If those readers have readers of `failed` in turn, 2 and 3 repeat in the last quarter.
// 5. At the deadline, or once nothing runs, whatever is left is written off, upstream first,
//    so that what one stage lets go of is still counted by the next.
class Shutdown {
 public:
  Shutdown(Topology& topology, Errands& errands) : topology_{topology}, errands_{errands} {}

  // Each moment can only come forward.
  void request(TimePoint drain_until, TimePoint deadline);
  [[nodiscard]] bool requested();
  [[nodiscard]] TimePoint deadline();

  // Takes the steps that are due, and returns when to call again.
  TimePoint advance(TimePoint now);

  // Whether every stage has finished by itself, or all have been written off.
  [[nodiscard]] bool ended() const { return written_off_ || (!overdue_ && all_finished()); }
  [[nodiscard]] bool written_off() const { return written_off_; }

  // The stages whose code had not finished at the deadline.
  [[nodiscard]] const std::vector<const Node*>& stuck() const { return stuck_; }

 private:
  [[nodiscard]] bool all_finished() const;
  bool empty_useless_stages();
  bool close_idle_executors();
  void close_executors();
  void abandon(TimePoint now, TimePoint drain_until, TimePoint deadline);
  void interrupt(QueueNode& node, bool at_work);
  void write_off();

  Topology& topology_;
  Errands& errands_;
  std::optional<std::uint64_t> received_when_idle_;  // By the executors, at the last look.
  bool overdue_ = false;
  bool written_off_ = false;
  std::set<const Node*> interrupted_;
  std::vector<const Node*> stuck_;

  std::mutex mutex_;
  bool requested_ = false;
  TimePoint drain_until_ = never;
  TimePoint deadline_ = never;
};

}  // namespace seda::detail
