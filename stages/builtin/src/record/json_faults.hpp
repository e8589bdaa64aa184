#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace seda::builtin {

// Says why a text that the parser has refused is not JSON, and what to do about it. It knows the
// mistakes that producers of JSON commonly make, and gives nothing for any other.
std::optional<std::string> explain_invalid_json(std::string_view text);

}  // namespace seda::builtin
