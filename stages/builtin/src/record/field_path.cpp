#include "seda/builtin/field_path.hpp"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <format>
#include <span>
#include <stdexcept>

#include "members.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/stages/detail/joined.hpp"
#include "transform/field_sets.hpp"

namespace seda::builtin {
namespace {

using Keys = std::span<const std::string>;

constexpr std::size_t most_keys = 64;

// Whether a key ends as in `items[0]`, which is how jq and JSONPath reach into an array.
bool ends_in_index(std::string_view key) {
  const std::size_t open = key.rfind('[');
  return open != std::string_view::npos && key.ends_with(']') && key.size() > open + 2 &&
         key.find_first_not_of("-0123456789", open + 1) == key.size() - 1;
}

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
    if (!list && ends_in_index(key)) {
      throw std::invalid_argument{std::format(
          "in '{}', write a position after a dot, as in items.0; if the brackets are part of a "
          "key, list the keys, as in '[items[0]]'",
          spelling)};
    }
  }
  return keys;
}

void set_at(Record& record, const std::string& key, Keys rest, Value value) {
  if (rest.empty()) {
    record.set(key, value);
    return;
  }
  const Value outer = record.find(key).value_or(Value::null());
  std::optional<Members> inner = outer == Value::null() ? Members{} : Members::of(outer);
  if (!inner) {
    throw std::invalid_argument{
        std::format("the field '{}' is {}, not an object or an array", key, outer.excerpt())};
  }
  const std::string inner_key = inner->key_for(rest.front());
  if (inner->is_array && !inner->record.find(inner_key) &&
      inner_key != std::to_string(std::ranges::distance(inner->record))) {
    throw std::invalid_argument{std::format("the field '{}' is {}, which has no position '{}'", key,
                                            outer.excerpt(), rest.front())};
  }
  set_at(inner->record, inner_key, rest.subspan(1), value);
  record.set(key, inner->pack().view());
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
    std::optional<Members> members = Members::of(value);
    if (!members) {
      return std::nullopt;
    }
    const std::string inner_key = members->key_for(key);
    scratch = std::move(members->record);
    value = scratch.find(inner_key);
  }
  return value;
}

Value FieldPath::at(const Record& record, Record& scratch) const {
  if (const auto value = find(record, scratch)) {
    return *value;
  }
  throw std::out_of_range{std::format("the field '{}' is missing", spelling())};
}

void FieldPath::set(Record& record, Value value) const {
  set_at(record, keys_.front(), Keys{keys_}.subspan(1), value);
}

void FieldPath::erase(Record& record) const { erase_fields(record, {this, 1}); }

std::string FieldPath::spelling() const { return joined(keys_, "."); }

}  // namespace seda::builtin
