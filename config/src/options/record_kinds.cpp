#include "record_kinds.hpp"

#include <format>
#include <functional>

#include "schema_parts.hpp"
#include "seda/builtin/number.hpp"
#include "text_kinds.hpp"

namespace seda::config {
namespace {

using builtin::Condition;
using builtin::FieldPath;
using builtin::Relation;
using builtin::Template;

// What an operator's value turns into: a condition that still needs its field.
using Test = std::function<Condition(FieldPath)>;

Template parse_operand(const Node& node) {
  if (node.is_list() || node.is_map()) {
    node.reject_as_not("a single value");
  }
  const OwnedValue value = parse_value(node);
  if (!value.view().is_string()) {
    return Template{value.view()};
  }
  const std::string text = parse_line(node);
  return Template::appears_in(text) ? Template{text} : Template{Value::string(text)};
}

Option relation_option(std::string name, Relation relation, std::string help) {
  const auto parse = [relation](const Node& node) -> Test {
    const Template operand = parse_operand(node);
    const Value::Kind kind = parse_value(node).view().kind();
    const bool orders = relation != Relation::eq && relation != Relation::ne;
    if (orders && kind != Value::Kind::string && kind != Value::Kind::number) {
      node.reject_as_not("a number or text");
    }
    return [=](FieldPath field) { return compare(std::move(field), relation, operand); };
  };
  return {std::move(name), {"value", "true", parse}, Option::none, std::move(help)};
}

Test parse_in(const Node& node) {
  return [operands = parse_list(node, parse_operand)](FieldPath field) {
    return is_in(std::move(field), operands);
  };
}

Test parse_matches(const Node& node) {
  return [regex = parse_regex(node)](FieldPath field) { return matches(std::move(field), regex); };
}

Test parse_exists(const Node& node) {
  return
      [wanted = parse_boolean(node)](FieldPath field) { return exists(std::move(field), wanted); };
}

Condition parse_any(const Node& node) { return builtin::any_of(parse_list(node, parse_condition)); }

Condition parse_not(const Node& node) { return std::not_fn(parse_condition(node)); }

const Options& operator_options() {
  static const Options options{
      relation_option("eq", Relation::eq, "The field equals this. A missing field counts as null."),
      relation_option("ne", Relation::ne, "The field does not equal this."),
      relation_option("lt", Relation::lt, "The field is less than this."),
      relation_option("le", Relation::le, "The field is at most this."),
      relation_option("gt", Relation::gt, "The field is greater than this."),
      relation_option("ge", Relation::ge, "The field is at least this."),
      {"in", {"values", "true", parse_in}, Option::none, "The field equals one of these."},
      {"matches",
       {"regex", schema::scalar, parse_matches},
       Option::none,
       "The regex is found in the field."},
      {"exists",
       {"true or false", kind::boolean().schema, parse_exists},
       Option::none,
       "Whether the field is there."},
  };
  return options;
}

const Options& condition_options() {
  static const Options options = [] {
    Options all = operator_options();
    all.push_back(
        {"field", {"field", field_schema(), parse_field}, Option::none, "The field to test."});
    all.push_back({"any",
                   {"conditions", condition_reference, parse_any},
                   Option::none,
                   "One of these holds."});
    all.push_back({"not",
                   {"condition", condition_reference, parse_not},
                   Option::none,
                   "This does not hold."});
    return all;
  }();
  return options;
}

OwnedValue parse_scalar(const Node& node) {
  if (const auto boolean = spelled_boolean(node.text); boolean && !node.quoted) {
    return OwnedValue{Value::boolean(*boolean)};
  }
  const auto number = builtin::Number::parse(node.text);
  return OwnedValue{!node.quoted && number && number->is_json() ? Value::number(node.text)
                                                                : Value::string(node.text)};
}

FieldPath field_named(std::string_view name) {
  if (Template::appears_in(name)) {
    throw std::invalid_argument{std::format(
        "a field is named here, so nothing is filled in; write '{}' without its braces", name)};
  }
  return name;
}

}  // namespace

FieldPath parse_field(const Node& node) {
  return node.is_list() ? FieldPath{parse_list(node, parse_literal)}
                        : field_named(parse_line(node));
}

std::string field_schema() { return schema::one_or_list_of(schema::scalar); }

FieldPath parse_field_key(const Node& entry) { return field_named(entry.key); }

builtin::Regex parse_regex(const Node& node) {
  const std::string pattern = parse_line(node);
  if (Template::appears_in(pattern)) {
    throw std::invalid_argument{
        R"(a {{field}} is not filled into a regex; to match the braces themselves, write \{\{)"};
  }
  if (pattern.contains('\b')) {
    throw std::invalid_argument{
        R"(in double quotes, YAML makes \b a backspace; write the regex in single quotes)"};
  }
  return builtin::Regex{pattern};
}

OwnedValue parse_value(const Node& node) {
  if (node.is_map()) {
    Record object;
    for (const Node& entry : node.children) {
      object.append(Value::string(entry.key).text(), parse_value(entry).view());
    }
    return OwnedValue{{Value::Kind::object, object.to_json()}};
  }
  if (node.is_list()) {
    std::string json{'['};
    for (const Node& item : node.children) {
      json += json.size() > 1 ? "," : "";
      parse_value(item).view().append_json(json);
    }
    return OwnedValue{{Value::Kind::array, json + ']'}};
  }
  return node.is_scalar() ? parse_scalar(node) : OwnedValue{};
}

Condition parse_condition(const Node& node) {
  if (node.is_list()) {
    return builtin::all_of(parse_list(node, parse_condition));
  }
  if (!node.is_map() || node.children.empty()) {
    node.reject_as_not("a condition, such as {field: status, ge: 400}");
  }
  const Settings settings = Settings::read(node, condition_options(), "a condition");
  const auto field = settings.find<FieldPath>("field");
  std::vector<Condition> parts;
  for (const Option& option : operator_options()) {
    if (const auto test = settings.find<Test>(option.name)) {
      if (!field) {
        settings.reject(option.name, std::format("'{}' needs a 'field' beside it", option.name));
      }
      parts.push_back((*test)(*field));
    }
  }
  if (field && parts.empty()) {
    settings.reject("field", "'field' needs one of eq, ne, lt, le, gt, ge, in, matches or exists");
  }
  for (const char* name : {"any", "not"}) {
    if (auto part = settings.find<Condition>(name)) {
      parts.push_back(std::move(*part));
    }
  }
  return parts.size() == 1 ? parts.front() : builtin::all_of(std::move(parts));
}

std::string condition_schema() {
  return schema::any_of(
      {schema::object(condition_options()), schema::list_of(condition_reference)});
}

}  // namespace seda::config
