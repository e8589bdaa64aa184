#pragma once

#include <string>
#include <vector>

namespace seda::cli {

using Row = std::vector<std::string>;

// Lays the rows out in columns. The first and the last column are text, aligned left. The others
// are numbers, aligned right.
std::string align(const std::vector<Row>& rows);

}  // namespace seda::cli
