#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "seda/builtin/field_path.hpp"
#include "seda/builtin/regex.hpp"

namespace seda::builtin {

enum class FieldType : std::uint8_t { integer, floating, boolean };

// Removes a field of text and merges what it holds into the record. Parsed values win.
struct Parse {
  Record operator()(const Record& record) const;

  // Its named groups become fields. Without a regex, the field must be JSON text or an object.
  std::optional<Regex> regex{};
  FieldPath field = "message";
  std::vector<std::pair<FieldPath, FieldType>> types{};
};

}  // namespace seda::builtin
