#pragma once

#include <functional>
#include <memory>

#include "run.hpp"
#include "seda/monitor/monitor.hpp"
#include "terminal/console.hpp"

namespace seda::cli {

// Runs a pipeline to its end, showing its progress and obeying signals and the time limit. Throws
// if the pipeline cannot start. The console is shared, because a stuck stage may log long after the
// end.
//
// Passes the final report to `finish`, and returns the result as the exit status. Signals are still
// obeyed during that call, so that they can end a write that blocks. If a stage is stuck, this
// function exits the process with that status instead of returning.
int run_session(const config::PipelineFile& file, const RunOptions& options,
                const std::shared_ptr<Console>& console, Monitor monitor,
                const std::function<int(const Report&)>& finish);

}  // namespace seda::cli
