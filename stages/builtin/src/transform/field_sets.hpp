#pragma once

// Changes to several fields at once. Each position in an array means what it did before the change.

#include <span>

#include "seda/builtin/field_path.hpp"

namespace seda::builtin {

void erase_fields(Record& record, std::span<const FieldPath> fields);

// The record with no other fields. Nulls hold an element that is kept in its position, as in jq.
Record only_fields(const Record& record, std::span<const FieldPath> fields);

}  // namespace seda::builtin
