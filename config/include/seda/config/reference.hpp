#pragma once

// The tables of options, shown to people and to editors.

#include <cstdint>
#include <string>

#include "seda/config/registry.hpp"

namespace seda::config {

enum class TextStyle : std::uint8_t { plain, markdown };

// Every type, the options that stages share, and the top-level keys.
std::string reference(const Registry& registry, TextStyle style);

// One type, with the shared options if it takes them.
std::string reference(const StageType& type, TextStyle style);

std::string json_schema(const Registry& registry);

}  // namespace seda::config
