// An input is a field path, a template and a record, a line each.

#include <stdexcept>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/template.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using seda::builtin::FieldPath;
using seda::builtin::Template;

bool check_path(std::string_view spelling, seda::Record record) {
  const auto path = unless<std::invalid_argument>([&] { return FieldPath{spelling}; });
  if (!path) {
    return false;
  }
  require(spelling.starts_with('[') || path->spelling() == spelling, "a path keeps its spelling");
  const auto value = seda::Value::string("{{not.a.field}}");
  const std::string before = record.to_json();
  if (!unless<std::invalid_argument>([&] {
        path->set(record, value);
        return true;
      })) {
    require(record.to_json() == before, "a set that is refused changes nothing");
    return true;
  }
  record = seda::Record::from_json(record.to_json());
  seda::Record scratch;
  require(path->find(record, scratch) == value, "what was set is found");
  if (spelling.find_first_of("{} \t\r\v\f") == std::string_view::npos) {
    const std::string text{spelling};
    require(Template{"<{{ " + text + "}}>"}.render(record).view().text() == "<{{not.a.field}}>",
            "a template names a field as a path does, and is filled in only once");
  }
  path->erase(record);
  // In an array, the next element takes the place.
  require(record.to_json().contains('[') || !path->find(record, scratch),
          "what was erased is gone");
  return true;
}

bool check_template(std::string_view text, const seda::Record& record) {
  const auto parsed = unless<std::invalid_argument>([&] { return Template{text}; });
  if (!parsed) {
    return false;
  }
  if (text.contains(R"({{"{{"}})")) {
    return true;
  }
  require(parsed->has_fields() == (text.contains("{{")), "each {{ opens a field");
  const auto filled = unless<std::out_of_range>([&] { return parsed->render(record); });
  require(parsed->has_fields() || (filled && filled->view().text() == text), "plain text stays");
  require(!filled || seda::builtin::is_utf8(filled->view().text()), "the result is UTF-8");
  return true;
}

}  // namespace

bool templates(std::string_view input) {
  const std::string_view path = take_line(input);
  const std::string_view text = take_line(input);
  const seda::Record record = unless<std::invalid_argument>([&] {
                                return seda::Record::from_json(input);
                              }).value_or(seda::Record{});
  const bool is_path = check_path(path, record);
  return check_template(text, record) && is_path;
}

}  // namespace fuzz
