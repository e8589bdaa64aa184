#pragma once

// What pipeline files and options files have in common.

#include <span>
#include <string>
#include <string_view>

#include "seda/config/pipeline_file.hpp"

namespace seda::config {

// Stops reading a little past the largest file that is allowed. Throws std::system_error.
std::string read_file(const std::string& path);

// Parses the YAML, drops the top-level `x-` keys, and expands the variables.
Node read_document(std::string_view bytes, const Environment& environment, Problems& problems);

// The entries of `stages`, if that is a mapping.
std::span<const Node> stages_of(const Node& root);

}  // namespace seda::config
