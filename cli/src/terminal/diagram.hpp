#pragma once

#include <string>

#include "seda/config/pipeline_file.hpp"

namespace seda::cli {

// Pictures of a pipeline. Edges from `failed` are dashed.
std::string mermaid_diagram(const config::PipelineFile& file);
std::string dot_diagram(const config::PipelineFile& file);

}  // namespace seda::cli
