#pragma once

#include <map>
#include <optional>
#include <vector>

#include "blocking_tasks.hpp"
#include "graph/topology.hpp"

namespace seda::detail {

// Ends the stages in the time that a stop has left after the drain. For the supervisor only.
//
// 1. The stages that are behind are cut off: their queues freeze, their handlers are interrupted,
//    and their waiting events are swept to `failed`. Without the sweeps, blocked senders would
//    never end. Later stages that keep up stay open, or results that are already made would be
//    lost.
// 2. In an ordered stage, finished results overtake the events that ignore the interruption.
// 3. Halfway through the time, or after 2 s, the stages that stayed open are cut off too.
// 4. At five eighths, the swept stages count as finished even if a handler is stuck. Without that,
//    the readers of `failed` would never get their last call to flush.
// 5. If those readers have readers of `failed` in turn, 1 to 4 repeat for them in the last quarter.
// 6. At the deadline, or once nothing runs, whatever is left is written off, upstream first, so
//    that the events that one stage releases are still counted by the next.
// 7. Sources hear that the time is up, and the resumable ones get a moment to save their place.
//    Without that, one stuck event would keep a source from noting the others that are done.
class Cutoff {
 public:
  Cutoff(Topology& topology, BlockingTasks& blocking_tasks)
      : topology_{topology}, blocking_tasks_{blocking_tasks} {}

  // Takes whichever of steps 1 to 5 are due. `total` is the time from the end of the drain to the
  // deadline, and `left` is what remains of it. To be called every millisecond.
  void advance(TimePoint now, Duration total, Duration left);

  // Takes steps 6 and 7.
  void write_off();

  // The stages whose code had not finished when they were written off.
  [[nodiscard]] const std::vector<const Node*>& stuck() const { return stuck_; }

 private:
  // The time in which one stage must end, and how much of it has passed.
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
