#include "path_kind.hpp"

#include <format>
#include <string_view>

#include "schema_parts.hpp"
#include "seda/builtin/template.hpp"
#include "text_kinds.hpp"

namespace seda::config {

std::string parse_path(const Node& node) {
  if (node.is_list() && node.children.size() == 1 && node.children[0].shape == Node::Shape::null) {
    node.reject_as_not(R"(a path ("-" needs its quotes))");
  }
  if (node.text.empty() || node.text.contains('\0')) {
    node.reject_as_not("a path");
  }
  if (const std::string_view placeholder = builtin::Template::first_field_in(node.text);
      !placeholder.empty()) {
    throw ConfigError{
        node.mark, std::format("a path cannot take '{}' from a record, since it is chosen before "
                               "the run; use a variable such as ${{NAME}}, or a `route` to several "
                               "stages",
                               placeholder)};
  }
  return parse_literal(node);
}

Kind path_kind() { return {"path", schema::scalar, parse_path}; }

}  // namespace seda::config
