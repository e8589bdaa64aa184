#include "glob.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>

#include "folder.hpp"

namespace seda::builtin {
namespace {

constexpr std::size_t most_alternatives = 100'000;

using Parts = std::span<const std::string>;

void check_alternatives(std::uint64_t count) {
  if (count > most_alternatives) {
    throw std::invalid_argument{
        std::format("the braces of a glob may stand for at most {} paths", most_alternatives)};
  }
}

std::optional<std::uint32_t> bound_of_range(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

// "08..10" gives 08, 09 and 10. Any other text gives nothing.
std::vector<std::string> numbers_in(std::string_view range) {
  const std::size_t dots = std::min(range.find(".."), range.size());
  const auto first = bound_of_range(range.substr(0, dots));
  const auto last = bound_of_range(range.substr(std::min(dots + 2, range.size())));
  std::vector<std::string> numbers;
  if (first && last) {
    const std::int64_t step = *first <= *last ? 1 : -1;
    const std::size_t width = range.starts_with('0') ? dots : 1;
    for (std::int64_t number = *first; number != *last + step; number += step) {
      numbers.push_back(std::format("{:0{}}", number, width));
      check_alternatives(numbers.size());
    }
  }
  return numbers;
}

struct Braces {
  std::vector<std::string> alternatives;  // None if the braces are plain text.
  std::size_t length = 0;
};

// `text` starts with an opening brace.
Braces parse_braces(std::string_view text) {
  std::vector<std::string> found;
  std::size_t start = 1;
  for (std::size_t at = 0, depth = 0; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    depth += text[at] == '{' ? 1U : 0U;
    if (depth == 1 && (text[at] == ',' || text[at] == '}')) {
      found.emplace_back(text.substr(start, at - start));
      start = at + 1;
    }
    if (text[at] == '}' && --depth == 0) {
      return {found.size() > 1 ? found : numbers_in(found.front()), at + 1};
    }
  }
  return {};
}

void add_alternatives(const std::string& pattern, std::size_t from, std::vector<std::string>& all) {
  for (std::size_t at = from; at < pattern.size(); at += pattern[at] == '\\' ? 2U : 1U) {
    const Braces braces =
        pattern[at] == '{' ? parse_braces(std::string_view{pattern}.substr(at)) : Braces{};
    for (const std::string& alternative : braces.alternatives) {
      add_alternatives(std::string{pattern}.replace(at, braces.length, alternative), at, all);
    }
    if (!braces.alternatives.empty()) {
      return;
    }
  }
  all.push_back(pattern);
  check_alternatives(all.size());
}

// The names between the slashes. A last `**` becomes `**/*`, and several in a row become one.
std::vector<std::string> parts_of(std::string_view pattern) {
  std::vector<std::string> parts;
  for (const auto part : pattern | std::views::split('/')) {
    const std::string_view name{part};
    if (!name.empty() && (name != "**" || parts.empty() || parts.back() != "**")) {
      parts.emplace_back(name);
    }
  }
  if (!parts.empty() && parts.back() == "**") {
    parts.emplace_back("*");
  }
  return parts;
}

bool name_matches(const std::string& part, const std::string& name) {
  return ::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

// `folder` is empty, or ends in a slash.
void walk(const std::string& folder, Parts parts, Inputs& inputs) {
  const std::string& part = parts.front();
  const bool last = parts.size() == 1;
  if (part.find_first_of("*?[\\") == std::string::npos) {
    if (!last) {
      walk(folder + part + '/', parts.subspan(1), inputs);
      return;
    }
    inputs.folders.insert(folder);
    const auto entry = find_entry(folder + part);
    if (!entry) {
      inputs.problems.insert(entry.error());
    } else if (*entry && !(*entry)->is_folder) {
      inputs.files.push_back(folder + part);
    }
    return;
  }
  inputs.folders.insert(folder);
  const auto entries = list_folder(folder);
  if (!entries) {
    inputs.problems.insert(entries.error());
    return;
  }
  if (part == "**") {
    walk(folder, parts.subspan(1), inputs);
  }
  for (const FolderEntry& entry : *entries) {
    if (!name_matches(part, entry.name)) {
      continue;
    }
    if (last && !entry.is_folder) {
      inputs.files.push_back(folder + entry.name);
    } else if (!last && entry.is_folder && part != "**") {
      walk(folder + entry.name + '/', parts.subspan(1), inputs);
    } else if (!last && entry.is_folder && !entry.is_link) {  // A link could lead in a circle.
      walk(folder + entry.name + '/', parts, inputs);
    }
  }
}

bool parts_match(Parts parts, Parts names) {
  if (parts.empty() || names.empty()) {
    return parts.empty() && names.empty();
  }
  const bool any_depth = parts.front() == "**";
  return (any_depth && parts_match(parts.subspan(1), names)) ||
         (name_matches(parts.front(), names.front()) &&
          parts_match(parts.subspan(any_depth ? 0 : 1), names.subspan(1)));
}

}  // namespace

std::vector<std::string> expand_braces(const std::string& pattern) {
  std::vector<std::string> all;
  add_alternatives(pattern, 0, all);
  return all;
}

void add_matches(const std::string& pattern, Inputs& inputs) {
  const auto earlier = std::ssize(inputs.files);
  if (const std::vector<std::string> parts = parts_of(pattern); !parts.empty()) {
    walk(pattern.starts_with('/') ? "/" : "", parts, inputs);
  }
  std::sort(inputs.files.begin() + earlier, inputs.files.end());
}

bool would_match(std::string_view pattern, std::string_view path) {
  return parts_match(parts_of(pattern), parts_of(path));
}

}  // namespace seda::builtin
