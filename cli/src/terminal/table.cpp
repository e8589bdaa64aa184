#include "table.hpp"

#include <algorithm>
#include <format>

namespace seda::cli {

std::string align(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += std::format("{:<{}}", row.front(), widths.front());
    for (std::size_t column = 1; column + 1 < row.size(); ++column) {
      text += std::format("  {:>{}}", row[column], widths[column]);
    }
    text += std::format("  {}\n", row.back());
  }
  return text;
}

}  // namespace seda::cli
