#pragma once

// Globs as shells have them: `*`, `?` and `[...]` within a name, `**` for any number of folders,
// and `{a,b}` and `{1..9}` for alternatives. A wildcard matches no leading dot.

#include <string>
#include <string_view>
#include <vector>

#include "seda/builtin/inputs.hpp"

namespace seda::builtin {

// One pattern for each alternative, in order. Throws std::invalid_argument if there are too many.
std::vector<std::string> expand_braces(const std::string& pattern);

// Adds the files, but not the folders, that a pattern without braces matches, in sorted order.
void add_matches(const std::string& pattern, Inputs& inputs);

// Whether a pattern without braces would match a file at `path`. It looks at no file.
bool would_match(std::string_view pattern, std::string_view path);

}  // namespace seda::builtin
