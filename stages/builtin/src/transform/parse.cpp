#include "seda/builtin/parse.hpp"

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <format>
#include <stdexcept>

#include "record/json.hpp"
#include "seda/builtin/number.hpp"

namespace seda::builtin {
namespace {

using Types = decltype(Parse::types);

// Room for the keys that a regex adds, and for the headers of about a dozen fields.
constexpr std::size_t usual_growth = 256;

// Nothing unless the text spells a value of the type. The value may refer to `scratch`.
std::optional<Value> read_as(FieldType type, std::string_view text, std::string& scratch) {
  if (type == FieldType::boolean) {
    for (const Value truth : {Value::boolean(true), Value::boolean(false)}) {
      if (boost::iequals(text, truth.text(), std::locale::classic())) {
        return truth;
      }
    }
  } else if (const auto number = Number::parse(text);
             number && (type == FieldType::floating || number->is_integer())) {
    return Value{Value::Kind::number, number->is_json() ? text : scratch = number->to_json()};
  }
  return std::nullopt;
}

Value convert(const FieldPath& field, Value value, FieldType type, std::string& scratch) {
  if (const auto converted = read_as(type, value.text(), scratch)) {
    return *converted;
  }
  // Logs pad their columns with spaces, and have a dash or nothing where there is no value.
  const std::string bare = boost::trim_copy(std::string{value.text()}, std::locale::classic());
  if (value.kind() == Value::Kind::null || bare.empty() || bare == "-") {
    return Value::null();
  }
  if (const auto converted = read_as(type, bare, scratch)) {
    return {converted->kind(), scratch = std::string{converted->text()}};
  }
  constexpr std::array names{"an int", "a float", "a bool"};
  throw std::invalid_argument{std::format("the field '{}' is {}, not {}", field.spelling(),
                                          value.excerpt(),
                                          names.at(static_cast<std::size_t>(type)))};
}

// Groups may share a name, as in two alternatives. Among the groups that matched, an empty one
// gives way. Two different texts are an error, since one of them would be lost.
std::string_view text_of_name(const Regex& regex, const Regex::Match& match,
                              const std::string& name) {
  std::string_view text;
  for (const Regex::Group& group : regex.named_groups()) {
    const std::string_view captured = group.name == name ? match[group].value_or("") : "";
    if (!text.empty() && !captured.empty() && captured != text) {
      throw std::invalid_argument{
          std::format("two groups named '{}' matched, as {} and {}; give each a name of its own",
                      name, Value::string(text).excerpt(), Value::string(captured).excerpt())};
    }
    text = captured.empty() ? text : captured;
  }
  return text;
}

void add_groups(Record& record, const Regex& regex, Value text, const Types& types) {
  const auto match = regex.search(text.text());
  if (!match) {
    throw std::invalid_argument{"the regex does not match " + text.excerpt()};
  }
  const bool repeats_names = regex.repeats_names();
  const bool may_repeat_a_key = !record.empty() || repeats_names;
  std::string scratch;
  for (const Regex::Group& group : regex.named_groups()) {
    if (const auto captured = (*match)[group]) {
      Value value{Value::Kind::string,
                  repeats_names ? text_of_name(regex, *match, group.name) : *captured};
      for (const auto& [field, type] : types) {
        if (!field.nested() && field.keys().front() == group.name) {
          value = convert(field, value, type, scratch);
        }
      }
      record.append(group.name, value);
    }
  }
  if (may_repeat_a_key) {
    record.merge_duplicates();
  }
}

void add_json(Record& record, Value text, const Types& types) {
  append_parsed_json(record, text.text());
  record.merge_duplicates();
  Record outer;
  std::string scratch;
  for (const auto& [field, type] : types) {
    if (const auto value = field.find(record, outer)) {
      field.set(record, convert(field, *value, type, scratch));
    }
  }
}

}  // namespace

Record Parse::operator()(const Record& record) const {
  Record scratch;
  const Value text = field.at(record, scratch);
  if (!text.is_string() && (regex || text.kind() != Value::Kind::object)) {
    throw std::invalid_argument{
        std::format("the field '{}' is {}, not text", field.spelling(), text.excerpt())};
  }
  Record result{record.origin(), record.bytes() + usual_growth};
  for (const auto [key, value] : record) {
    if (field.nested() || key != field.keys().front()) {
      result.append(key, value);
    }
  }
  if (field.nested()) {
    field.erase(result);
  }
  if (regex) {
    add_groups(result, *regex, text, types);
  } else {
    add_json(result, text, types);
  }
  return result;
}

}  // namespace seda::builtin
