#pragma once

// The kinds of value that describe records.

#include <string>

#include "seda/builtin/condition.hpp"
#include "seda/builtin/template.hpp"
#include "seda/config/kinds.hpp"

namespace seda::config {

// A reference to the schema from condition_schema(), which is recursive.
inline constexpr const char* condition_reference = R"({"$ref":"#/definitions/condition"})";

builtin::FieldPath parse_field(const Node& node);
std::string field_schema();

// The field that the key of a map's entry names.
builtin::FieldPath parse_field_key(const Node& entry);

builtin::Regex parse_regex(const Node& node);

// A YAML value as JSON. Only an unquoted scalar that JSON would take as a number becomes one.
OwnedValue parse_value(const Node& node);

builtin::Condition parse_condition(const Node& node);
std::string condition_schema();

}  // namespace seda::config
