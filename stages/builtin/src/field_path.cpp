#include "seda/builtin/field_path.hpp"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <format>
#include <span>
#include <stdexcept>

#include "seda/builtin/encoding.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::builtin {
namespace {

using Keys = std::span<const std::string>;

constexpr std::size_t most_keys = 64;

std::vector<std::string> split_path(std::string_view spelling) {
  const bool list = spelling.starts_with('[') && spelling.ends_with(']');
  std::vector<std::string> keys;
  boost::split(keys, list ? spelling.substr(1, spelling.size() - 2) : spelling,
               [&](char c) { return c == (list ? ',' : '.'); });
  for (std::string& key : keys) {
    if (list) {
      boost::trim(key, std::locale::classic());
    }
    if (key.empty()) {
      throw std::invalid_argument{std::format("the field name '{}' has an empty part", spelling)};
    }
  }
  return keys;
}

bool is_object(const std::optional<Value>& value) {
  return value && value->kind() == Value::Kind::object;
}

void set_at(Record& record, Keys keys, Value value) {
  if (keys.size() == 1) {
    record.set(keys.front(), value);
    return;
  }
  const auto outer = record.find(keys.front());
  if (outer && !is_object(outer) && outer != Value::null()) {
    throw std::invalid_argument{
        std::format("the field '{}' is {}, not an object", keys.front(), outer->excerpt())};
  }
  Record inner = outer && is_object(outer) ? Record::from_json(outer->text()) : Record{};
  set_at(inner, keys.subspan(1), value);
  record.set(keys.front(), Value{Value::Kind::object, inner.to_json()});
}

void erase_at(Record& record, Keys keys) {
  if (keys.size() == 1) {
    record.erase(keys.front());
  } else if (const auto outer = record.find(keys.front()); outer && is_object(outer)) {
    Record inner = Record::from_json(outer->text());
    erase_at(inner, keys.subspan(1));
    record.set(keys.front(), Value{Value::Kind::object, inner.to_json()});
  }
}

}  // namespace

FieldPath::FieldPath(std::string_view spelling) : FieldPath{split_path(spelling)} {}

FieldPath::FieldPath(std::vector<std::string> keys) : keys_{std::move(keys)} {
  if (keys_.empty() || keys_.size() > most_keys) {
    throw std::invalid_argument{std::format("a field name has from 1 to {} parts", most_keys)};
  }
  if (!std::ranges::all_of(keys_, is_utf8)) {
    throw std::invalid_argument{"the field name is not valid UTF-8"};
  }
}

std::optional<Value> FieldPath::find(const Record& record, Record& scratch) const {
  std::optional<Value> value = record.find(keys_.front());
  for (const std::string& key : Keys{keys_}.subspan(1)) {
    if (!value || !is_object(value)) {
      return std::nullopt;
    }
    scratch = Record::from_json(value->text());
    value = scratch.find(key);
  }
  return value;
}

Value FieldPath::at(const Record& record, Record& scratch) const {
  if (const auto value = find(record, scratch)) {
    return *value;
  }
  throw std::out_of_range{std::format("the field '{}' is missing", spelling())};
}

void FieldPath::set(Record& record, Value value) const { set_at(record, keys_, value); }

void FieldPath::erase(Record& record) const { erase_at(record, keys_); }

std::string FieldPath::spelling() const { return joined(keys_, "."); }

}  // namespace seda::builtin
