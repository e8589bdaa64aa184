#pragma once

#include <functional>
#include <memory>

#include "run.hpp"
#include "seda/monitor/monitor.hpp"
#include "terminal/console.hpp"

namespace seda::cli {

// Runs a pipeline under the eyes of its user: shows its progress, and obeys signals and the time
// limit, until it ends. Throws if it cannot start. The console is shared, because a stuck stage may
// log long after the end.
//
// Returns what `finish` makes of the final report. Signals are still obeyed during that call, so
// that they can end a write that blocks. If a stage is stuck, it ends the process with that
// status instead.
int attend(const config::PipelineFile& file, const RunOptions& options,
           const std::shared_ptr<Console>& console, Monitor monitor,
           const std::function<int(const Report&)>& finish);

}  // namespace seda::cli
