#include "seda/builtin/parse.hpp"

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <format>
#include <stdexcept>

#include "json.hpp"
#include "seda/builtin/number.hpp"

namespace seda::builtin {
namespace {

using Types = decltype(Parse::types);

// Room for the keys that a regex adds, and for the headers of about a dozen fields.
constexpr std::size_t usual_growth = 256;

// The value may refer to `scratch`. A null stays null.
Value convert(const FieldPath& field, Value value, FieldType type, std::string& scratch) {
  if (value.kind() == Value::Kind::null) {
    return value;
  }
  if (type == FieldType::boolean) {
    for (const Value truth : {Value::boolean(true), Value::boolean(false)}) {
      if (boost::iequals(value.text(), truth.text(), std::locale::classic())) {
        return truth;
      }
    }
  } else if (const auto number = Number::parse(value.text());
             number && (type == FieldType::floating || number->is_integer())) {
    return {Value::Kind::number, number->is_json() ? value.text() : scratch = number->to_json()};
  }
  constexpr std::array names{"an int", "a float", "a bool"};
  throw std::invalid_argument{std::format("the field '{}' is {}, not {}", field.spelling(),
                                          value.excerpt(),
                                          names.at(static_cast<std::size_t>(type)))};
}

void add_groups(Record& record, const Regex& regex, Value text, const Types& types) {
  const auto match = regex.search(text.text());
  if (!match) {
    throw std::invalid_argument{"the regex does not match " + text.excerpt()};
  }
  const bool may_repeat_a_key = !record.empty() || regex.repeats_names();
  std::string scratch;
  for (const Regex::Group& group : regex.named_groups()) {
    if (const auto captured = (*match)[group]) {
      Value value{Value::Kind::string, *captured};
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
