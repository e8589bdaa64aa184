#pragma once

// Syntax errors, in words that say what to change.

#include <string>

#include "source_text.hpp"

namespace seda::config {

ConfigError tab_error(int line);

// Rewords the `message` that yaml-cpp gave for `mark`.
ConfigError syntax_error(Mark mark, const std::string& message, const SourceText& source);

}  // namespace seda::config
