#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seda::config {

// The end of a message about an unknown word: "; did you mean 'x'?" for a near miss, else a short
// list of what would do, else nothing.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace seda::config
