#pragma once

// The promises of docs/library.md that are judged after a run. Those on threads and hostages are
// judged during it, by the Actor and the Footprint.
//
// Two things are left to the benchmarks and to tests/controller, since they are figures that a busy
// machine would spoil: that a CPU-hungry stage cannot starve a light one, and that a hostage is
// free within 50 ms, rather than at all.

#include "trial.hpp"

namespace property {

// All that is known of one node's run.
struct Evidence {
  [[nodiscard]] const seda::StageReport& report_of(std::size_t index) const {
    return trial.report.stages[index];
  }

  // Whether the drain ran out of time, so that handlers may have outlived the report.
  [[nodiscard]] bool cut_short() const { return trial.stop_took >= plan.stop_timeout * 9 / 10; }

  const Plan& plan;
  const Trial& trial;
  const std::vector<const Entry*>& entries;  // Of all nodes.

  const Node& node;
  const seda::StageReport& report;
  std::vector<Call> calls;
};

void check_accounts(const Evidence& evidence);
void check_bounds(const Evidence& evidence);
void check_order(const Evidence& evidence);
void check_receipts(const Evidence& evidence);
void check_ending(const Evidence& evidence);

}  // namespace property
