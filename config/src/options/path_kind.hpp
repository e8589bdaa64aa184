#pragma once

#include <string>

#include "types/builtin_types.hpp"

namespace seda::config {

// An option that names a file.
std::string parse_path(const Node& node);
Kind path_kind();

}  // namespace seda::config
