#pragma once

// Changes to several fields at once. Each position in an array means what it did before the change.

#include <span>

#include "seda/builtin/field_path.hpp"

namespace seda::builtin {

void erase_fields(Record& record, std::span<const FieldPath> fields);

// The record with no other fields. In an array, nulls pad a kept element to its position, as in jq.
Record only_fields(const Record& record, std::span<const FieldPath> fields);

}  // namespace seda::builtin
