#include "path_kind.hpp"

#include <format>
#include <string_view>

#include "schema_parts.hpp"

namespace seda::config {
namespace {

// The first `{{field}}` in the text, or nothing. The nested braces of a glob are not one.
std::string_view first_placeholder(std::string_view text) {
  for (std::size_t open = text.find("{{"); open != std::string_view::npos;
       open = text.find("{{", open + 1)) {
    const std::size_t close = text.find_first_of("{}", open + 2);
    if (close != std::string_view::npos && text.substr(close).starts_with("}}")) {
      return text.substr(open, close + 2 - open);
    }
  }
  return {};
}

}  // namespace

std::string parse_path(const Node& node) {
  if (node.is_list() && node.children.size() == 1 && node.children[0].shape == Node::Shape::null) {
    node.reject_as_not(R"(a path ("-" needs its quotes))");
  }
  if (node.text.empty() || node.text.contains('\0')) {
    node.reject_as_not("a path");
  }
  if (const std::string_view placeholder = first_placeholder(node.text); !placeholder.empty()) {
    throw ConfigError{
        node.mark, std::format("a path cannot take '{}' from a record, since it is chosen before "
                               "the run; use a variable such as ${{NAME}}, or a `route` to several "
                               "stages",
                               placeholder)};
  }
  return node.text;
}

Kind path_kind() { return {"path", schema::scalar, parse_path}; }

}  // namespace seda::config
