#pragma once

#include <map>
#include <optional>
#include <vector>

#include "blocking_tasks.hpp"
#include "graph/topology.hpp"

namespace seda::detail {

// Ends the stages in the time that a stop has left once its time to drain is over. For the
// supervisor only.
//
// 1. The stages that are behind are cut off: their queues freeze, their handlers are interrupted,
//    and their waiting events are swept to `failed`. Without the sweeps, blocked senders would
//    never end. Later stages that keep up stay open, or results that are already made would be
//    lost.
// 2. In an ordered stage, those results overtake the events that have not heeded the interruption.
// 3. Halfway through the time, the stages that stayed open are cut off too.
// 4. A little later, they all count as finished even if a handler is stuck. Without that, the
//    readers of `failed` would never get their last call to flush.
// 5. If those readers have readers of `failed` in turn, 1 to 4 repeat for them in the last quarter.
// 6. At the deadline, or once nothing runs, whatever is left is written off, upstream first, so
//    that what one stage lets go of is still counted by the next.
// 7. Sources hear that the time is up, and the resumable ones get a moment to save their place.
//    Without that, one stuck event would keep a source from noting the others that are done.
class Cutoff {
 public:
  Cutoff(Topology& topology, BlockingTasks& blocking_tasks)
      : topology_{topology}, blocking_tasks_{blocking_tasks} {}

  // Takes those of the first five steps that are due. To be called every millisecond.
  void advance(TimePoint now, Duration total, Duration left);

  // Takes the last two.
  void write_off();

  // The stages whose code had not finished when they were written off.
  [[nodiscard]] const std::vector<const Node*>& stuck() const { return stuck_; }

 private:
  // The part of the time in which one stage is ended.
  struct Span {
    Duration length;
    Duration used;

    // How long an event may take before it counts as slow.
    [[nodiscard]] Duration patience() const;
  };

  [[nodiscard]] std::optional<Span> span_of(const Node& node, Duration total, Duration left) const;
  [[nodiscard]] bool must_cut_off(QueueNode& node, const Span& span) const;
  [[nodiscard]] Duration wait_before_overtaking(const Node& node, const Span& span) const;
  [[nodiscard]] bool readers_have_ended(const Node& node) const;
  void freeze(QueueNode& node) const;
  void interrupt(QueueNode& node, bool at_work);
  void let_sources_return();

  Topology& topology_;
  BlockingTasks& blocking_tasks_;
  std::map<const Node*, TimePoint> cut_off_at_;
  std::vector<const Node*> stuck_;
};

}  // namespace seda::detail
