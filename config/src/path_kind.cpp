#include "path_kind.hpp"

#include "schema_parts.hpp"

namespace seda::config {

std::string parse_path(const Node& node) {
  if (node.is_list() && node.children.size() == 1 && node.children[0].shape == Node::Shape::null) {
    node.reject_as_not(R"(a path ("-" needs its quotes))");
  }
  if (node.text.empty() || node.text.contains('\0')) {
    node.reject_as_not("a path");
  }
  return node.text;
}

Kind path_kind() { return {"path", schema::scalar, parse_path}; }

}  // namespace seda::config
