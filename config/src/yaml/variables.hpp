#pragma once

#include "seda/config/node.hpp"
#include "seda/config/pipeline_file.hpp"

namespace seda::config {

// Expands `${NAME}`, `${NAME:-default}` and `$$` in every scalar at or below `node`. Any other `$`
// is text, and what a variable holds is never read as YAML or expanded again.
void expand_variables(Node& node, const Environment& environment, Problems& problems);

}  // namespace seda::config
