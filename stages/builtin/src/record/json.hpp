#pragma once

#include <string_view>

#include "seda/builtin/record.hpp"

namespace seda::builtin {

// Appends the members of a JSON object to a record, as Record::append does. Any other JSON becomes
// the field `value`, and the result is false. Throws std::invalid_argument if the JSON is invalid.
bool append_parsed_json(Record& record, std::string_view json);

// The elements of a valid JSON array, under the keys "0", "1" and so on.
Record elements_of(std::string_view array);

}  // namespace seda::builtin
