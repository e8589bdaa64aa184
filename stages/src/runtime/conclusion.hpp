#pragma once

#include "blocking_tasks.hpp"
#include "graph/topology.hpp"
#include "seda/scheduler/os/wakeup.hpp"
#include "shutdown.hpp"

namespace seda::detail {

// Calls `conclude` on the handlers that have it, once every stage has ended. Each call is made on a
// thread of its own, so that one that hangs cannot keep a stop from ending.
class Conclusion {
 public:
  Conclusion(PipelineContext& pipeline, const Topology& topology, Shutdown& shutdown,
             BlockingTasks& blocking_tasks)
      : pipeline_{pipeline},
        topology_{topology},
        shutdown_{shutdown},
        blocking_tasks_{blocking_tasks} {}

  // For the supervisor. Adds what a handler throws to the report, where the next handler sees it.
  // False if a call had not returned when the stop ran out of time.
  bool run(Report& report);

  // Thread-safe.
  void on_new_deadline() { wakeup_.notify(); }

 private:
  bool call(QueueNode& node, Report& report);

  PipelineContext& pipeline_;
  const Topology& topology_;
  Shutdown& shutdown_;
  BlockingTasks& blocking_tasks_;
  scheduler::Wakeup wakeup_;
};

}  // namespace seda::detail
