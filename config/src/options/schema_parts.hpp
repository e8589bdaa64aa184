#pragma once

// Pieces of JSON Schema, as JSON text.

#include <string>
#include <string_view>
#include <vector>

#include "seda/config/option.hpp"

namespace seda::config::schema {

inline constexpr const char* scalar = R"({"type":["string","number","boolean"]})";

std::string quote(std::string_view text);
std::string any_of(const std::vector<std::string>& schemas);
std::string one_word_of(const std::vector<std::string>& words);

// Also allows a `${VARIABLE}`, since an editor sees the file before its variables are expanded.
std::string or_variable(const std::string& schema);

std::string list_of(const std::string& item);
std::string one_or_list_of(const std::string& item);
std::string map_of(const std::string& value);

// A mapping that holds these options and nothing else. `extra` is further members of the schema.
std::string object(const Options& options, std::string_view extra = {});

}  // namespace seda::config::schema
