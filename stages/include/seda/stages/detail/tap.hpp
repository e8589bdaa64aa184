#pragma once

#include <string_view>
#include <vector>

#include "seda/scheduler/pool/activity.hpp"
#include "seda/stages/pipeline.hpp"

namespace seda::detail {

// A monitor's way into a pipeline, which must outlive it. Thread-safe, and never waits for a
// stage's code. The pipeline leaves it to the monitor to tell of stuck stages.
class Tap {
 public:
  explicit Tap(Pipeline& pipeline);

  [[nodiscard]] Report report() const;

  // For each stage of the report.
  [[nodiscard]] std::vector<std::vector<scheduler::Activity>> activities() const;

  [[nodiscard]] int stack_signal() const;
  void log(std::string_view line) const;

 private:
  Engine* engine_;
};

}  // namespace seda::detail
