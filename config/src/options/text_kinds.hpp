#pragma once

// The kinds of text that an option uses literally, such as a name, an address or a regex.

#include <string>
#include <string_view>

#include "seda/config/kinds.hpp"

namespace seda::config {

// Text without the line feed that YAML puts at the end of a `|` or `>` block.
std::string parse_line(const Node& node);
Kind line_kind();

// As parse_line(), for an option that takes no template: a `{{field}}` is refused.
std::string parse_literal(const Node& node);
Kind literal_kind();

// The text, with each `{{"{{"}}` made into two braces. Throws std::invalid_argument for a
// `{{field}}`.
std::string without_fields(std::string_view text);

}  // namespace seda::config
