#include "text_kinds.hpp"

#include <stdexcept>

#include "schema_parts.hpp"
#include "seda/builtin/template.hpp"

namespace seda::config {

std::string parse_line(const Node& node) {
  std::string text = parse_text(node);
  if (node.clipped && text.ends_with('\n')) {
    text.pop_back();
  }
  return text;
}

Kind line_kind() { return {"text", schema::scalar, parse_line}; }

std::string parse_literal(const Node& node) { return without_fields(parse_line(node)); }

Kind literal_kind() { return {"text", schema::scalar, parse_literal}; }

std::string without_fields(std::string_view text) {
  if (!builtin::Template::appears_in(text)) {
    return std::string{text};
  }
  const builtin::Template parsed{text};
  if (parsed.has_fields()) {
    throw std::invalid_argument{
        R"(a {{field}} is not filled in here; for the two braces themselves, write {{"{{"}})"};
  }
  return std::string{parsed.render({}).view().text()};
}

}  // namespace seda::config
