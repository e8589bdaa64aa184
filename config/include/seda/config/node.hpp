#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "seda/config/problems.hpp"

namespace seda::config {

// A value in a pipeline file, with aliases and merges resolved.
struct Node {
  enum class Shape : std::uint8_t { null, scalar, list, map };

  [[nodiscard]] bool is_scalar() const { return shape == Shape::scalar; }
  [[nodiscard]] bool is_list() const { return shape == Shape::list; }
  [[nodiscard]] bool is_map() const { return shape == Shape::map; }

  // The entry of a map, or null.
  [[nodiscard]] const Node* find(std::string_view name) const;

  // For a message: "a list", or "'8x'".
  [[nodiscard]] std::string describe() const;

  // Throws a ConfigError at this node: "expected WHAT, found ...".
  [[noreturn]] void reject_as_not(std::string_view what) const;

  Shape shape = Shape::null;
  Mark mark{};
  std::string text{};
  bool quoted = false;           // A quoted scalar is text, even if it spells a number.
  std::vector<Node> children{};  // The items of a list, or the entries of a map, in order.

  // For an entry of a map.
  std::string key{};
  Mark key_mark{};

  bool clipped = false;   // A `|` or `>` block, whose text YAML has ended with a line feed.
  bool expanded = false;  // A variable was substituted into `text`.
};

}  // namespace seda::config
