#pragma once

#include <string_view>
#include <vector>

#include "seda/scheduler/pool/activity.hpp"
#include "seda/stages/pipeline.hpp"

namespace seda::detail {

// Gives a monitor access to a pipeline, which must outlive the Tap. Thread-safe, and never waits
// for a stage's code. Once tapped, the pipeline leaves it to the monitor to report stuck stages.
class Tap {
 public:
  explicit Tap(Pipeline& pipeline);

  [[nodiscard]] Report report() const;

  // What each thread is doing, by stage in the order of the report.
  [[nodiscard]] std::vector<std::vector<scheduler::Activity>> activities() const;

  [[nodiscard]] int stack_signal() const;
  void log(std::string_view line) const;

 private:
  Engine* engine_;
};

}  // namespace seda::detail
