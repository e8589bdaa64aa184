#pragma once

// Compares two versions of a file, to apply the new one to a running pipeline.

#include <string>

#include "seda/config/node.hpp"
#include "seda/stages/options.hpp"

namespace seda::config {

// Adds a problem, at its place in `now`, for each difference that needs a restart.
void refuse_fixed_changes(const Node& before, const Node& now, Problems& problems);

// Adds nothing if there is no difference.
void add_tuning(const std::string& stage, const StageOptions& before, const StageOptions& now,
                PipelineTuning& tunings);

}  // namespace seda::config
