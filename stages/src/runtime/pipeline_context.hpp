#pragma once

#include <vector>

#include "report/journal.hpp"
#include "seda/scheduler/queue/queue.hpp"
#include "seda/scheduler/time/running_clock.hpp"

namespace seda::detail {

class Node;

// What a stage can ask of the pipeline that it is part of. Thread-safe.
class PipelineContext {
 public:
  // Null unless the caller has called enter_thread().
  static const PipelineContext* of_this_thread();

  virtual Journal& journal() = 0;

  // For time limits, which a pause of the process must not use up.
  [[nodiscard]] virtual const scheduler::RunningClock& clock() const = 0;
  [[nodiscard]] virtual Duration shutdown_timeout() const = 0;

  // The queues of every stage that the events of `node` can reach.
  [[nodiscard]] virtual std::vector<scheduler::Queue*> queues_after(const Node& node) const = 0;

  // Whether nobody wants the events of `node` any more, as when the reader of a pipe has left.
  [[nodiscard]] virtual bool feeds_only_closed_outputs(const Node& node) const = 0;

  // Called first by each thread that will run a stage's code.
  virtual void enter_thread() = 0;

  // A worker has woken, so the stage needs supervising.
  virtual void on_activity() = 0;
  virtual void on_finished() = 0;

  // Each begins a stop.
  virtual void on_fatal_error() = 0;
  virtual void on_output_closed() = 0;

 protected:
  PipelineContext() = default;
  PipelineContext(const PipelineContext&) = default;
  PipelineContext& operator=(const PipelineContext&) = default;
  ~PipelineContext() = default;
};

}  // namespace seda::detail
