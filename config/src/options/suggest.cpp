#include "seda/config/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <numeric>

#include "seda/stages/detail/joined.hpp"

namespace seda::config {
namespace {

// The number of insertions, removals, changes and swaps between two words, whatever their case.
std::size_t distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  const auto at = [](std::string_view word, std::size_t place) {
    return static_cast<unsigned char>(word[place - 1]);
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(last, 0U);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(at(a, i), at(b, j)) ? 0 : 1)});
      if (i > 1 && j > 1 && same(at(a, i), at(b, j - 1)) && same(at(a, i - 1), at(b, j))) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t longest_word = 64;
  constexpr std::size_t longest_list = 16;
  const std::string* nearest = nullptr;
  std::size_t least = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string& candidate : known) {
    if (std::max(word.size(), candidate.size()) <= longest_word) {
      const std::size_t edits = distance(word, candidate);
      // In a tie the ending decides, so that `gte` leads to `ge` and not to `gt`.
      if (edits < least || (nearest != nullptr && edits == least && !word.empty() &&
                            candidate.ends_with(word.back()))) {
        least = edits;
        nearest = &candidate;
      }
    }
  }
  if (nearest != nullptr) {
    return std::format("; did you mean '{}'?", *nearest);
  }
  if (known.empty() || known.size() > longest_list) {
    return "";
  }
  return std::format("; expected one of: {}", joined(known, ", "));
}

}  // namespace seda::config
