#pragma once

#include <string>
#include <vector>

namespace seda::cli {

using Row = std::vector<std::string>;

// The first and the last column are text, and the others are numbers.
std::string align(const std::vector<Row>& rows);

}  // namespace seda::cli
