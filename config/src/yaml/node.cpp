#include "seda/config/node.hpp"

#include <algorithm>
#include <format>

namespace seda::config {

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Node::key);
  return is_map() && found != children.end() ? &*found : nullptr;
}

std::string Node::describe() const {
  constexpr std::size_t longest = 60;
  switch (shape) {
    case Shape::list: return children.empty() ? "an empty list" : "a list";
    case Shape::map: return children.empty() ? "an empty mapping" : "a mapping";
    case Shape::scalar:
      return std::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
    case Shape::null: break;
  }
  return "nothing";
}

void Node::reject_as_not(std::string_view what) const {
  throw ConfigError{mark, std::format("{}expected {}, found {}", key.empty() ? "" : key + ": ",
                                      what, describe())};
}

}  // namespace seda::config
