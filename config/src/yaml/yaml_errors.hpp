#pragma once

// Faults of syntax, in words that say what to change.

#include <string>

#include "source_text.hpp"

namespace seda::config {

ConfigError tab_error(int line);

// For what yaml-cpp has said about a place.
ConfigError syntax_error(Mark mark, const std::string& message, const SourceText& source);

}  // namespace seda::config
