#pragma once

// The kinds of text that an option uses as it stands, such as a name, an address or a regex.

#include <string>
#include <string_view>

#include "seda/config/kinds.hpp"

namespace seda::config {

// Text without the line feed that YAML puts at the end of a `|` or `>` block.
std::string parse_line(const Node& node);
Kind line_kind();

// The same, for an option in which nothing is filled in, so that a `{{field}}` is refused.
std::string parse_literal(const Node& node);
Kind literal_kind();

// The text, with each `{{"{{"}}` made into two braces. Throws std::invalid_argument for a
// `{{field}}`.
std::string without_fields(std::string_view text);

}  // namespace seda::config
