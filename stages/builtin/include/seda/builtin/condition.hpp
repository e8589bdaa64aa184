#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "seda/builtin/field_path.hpp"
#include "seda/builtin/regex.hpp"
#include "seda/builtin/template.hpp"

namespace seda::builtin {

// A test of a record. It throws, and so fails the event, if it meets values that have no order.
// A missing field counts as null, except to `exists`.
using Condition = std::function<bool(const Record&)>;

enum class Relation : std::uint8_t { eq, ne, lt, le, gt, ge };

// Numbers compare exactly, at any size, and so does text that spells one. Two texts are equal only
// if they are the same text. A null is neither less nor greater than anything.
Condition compare(FieldPath field, Relation relation, Value operand);
Condition is_in(FieldPath field, std::vector<OwnedValue> operands);

// The same, with operands that are filled in from the record.
Condition compare(FieldPath field, Relation relation, Template operand);
Condition is_in(FieldPath field, const std::vector<Template>& operands);

Condition matches(FieldPath field, Regex regex);
Condition exists(FieldPath field, bool wanted = true);

Condition all_of(std::vector<Condition> conditions);
Condition any_of(std::vector<Condition> conditions);

}  // namespace seda::builtin
