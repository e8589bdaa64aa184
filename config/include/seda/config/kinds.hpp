#pragma once

// The kinds of value that options can have. Each comment gives the C++ type for Settings::get.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "seda/config/option.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::config {

// Whether a duration may be zero.
enum class Zero : std::uint8_t { allowed, refused };

// The boolean that `text` spells in YAML, if any.
std::optional<bool> spelled_boolean(std::string_view text);

// Each reads one scalar, and throws as Kind::parse does.
std::string parse_text(const Node& node);
bool parse_boolean(const Node& node);
std::int64_t parse_integer(const Node& node, std::int64_t least, std::int64_t most);
Duration parse_duration(const Node& node, Zero zero);
std::size_t parse_choice(const Node& node, const std::vector<std::string>& choices);

namespace kind {

Kind text();     // std::string
Kind boolean();  // bool
Kind integer(std::int64_t least = 0,
             std::int64_t most = std::numeric_limits<std::int64_t>::max());  // std::int64_t
Kind number(double least, double most);                                      // double
Kind duration(Zero zero = Zero::allowed);                                    // seda::Duration
Kind size(std::int64_t most);                                                // std::int64_t, bytes
Kind rate();                                                                 // double, per second
Kind choice(const std::vector<std::string>& choices);                        // std::string
Kind group(const Options& members);                                          // Settings

// `Enum`, whose enumerators are in the order of `choices`.
template <class Enum>
Kind choice_of(const std::vector<std::string>& choices) {
  Kind result = choice(choices);
  result.parse = [choices](const Node& node) {
    return static_cast<Enum>(parse_choice(node, choices));
  };
  return result;
}

}  // namespace kind

// Parses each child of a list or map, and throws all their problems together.
template <class Parse>
auto parse_children(const Node& node, Parse parse) {
  std::vector<decltype(parse(node))> values;
  Problems problems;
  for (const Node& child : node.children) {
    problems.attempt(child.mark, [&] { values.push_back(parse(child)); });
  }
  problems.raise();
  return values;
}

// As parse_children(), for a list that must not be empty. A scalar stands for a list of one.
template <class Parse>
auto parse_list(const Node& node, Parse parse) {
  if (!node.is_list()) {
    return std::vector<decltype(parse(node))>{parse(node)};
  }
  if (node.children.empty()) {
    node.reject_as_not("at least one item");
  }
  return parse_children(node, parse);
}

// As parse_children(), for a map that must not be empty.
template <class Parse>
auto parse_map(const Node& node, Parse parse) {
  if (!node.is_map() || node.children.empty()) {
    node.reject_as_not("a mapping with at least one entry");
  }
  return parse_children(node, parse);
}

}  // namespace seda::config
