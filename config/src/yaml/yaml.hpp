#pragma once

#include <cstddef>
#include <string_view>

#include "seda/config/node.hpp"

namespace seda::config {

inline constexpr std::size_t largest_file = std::size_t{4} << 20;

// Reads one YAML document. A syntax error throws a ConfigError. An error that leaves the rest worth
// checking, such as a repeated key, goes to `problems`.
Node read_yaml(std::string_view bytes, Problems& problems);

// The same, but every fault throws.
Node read_yaml(std::string_view bytes);

}  // namespace seda::config
