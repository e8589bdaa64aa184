#include "seda/builtin/record.hpp"

#include <algorithm>
#include <bitset>
#include <boost/unordered/unordered_flat_map.hpp>
#include <format>
#include <stdexcept>
#include <vector>

#include "json.hpp"
#include "json_text.hpp"
#include "seda/builtin/encoding.hpp"

namespace seda {
namespace {

// A cheap filter, since most records repeat no key. It gives a false positive only if very many
// keys hash alike.
bool may_repeat_a_key(const Record& record) {
  std::bitset<512> seen;
  int searches_left = 16;
  for (auto field = record.begin(); field != record.end(); ++field) {
    const std::string_view key = (*field).key;
    const auto byte = [&](std::size_t at) {
      return std::size_t{static_cast<unsigned char>(key[at])};
    };
    const std::size_t hash =
        key.empty() ? 0 : (key.size() * 67) + (byte(0) * 13) + byte(key.size() - 1);
    if (seen[hash % seen.size()] &&
        (--searches_left < 0 ||
         std::ranges::find(record.begin(), field, key, &Field::key) != field)) {
      return true;
    }
    seen[hash % seen.size()] = true;
  }
  return false;
}

// Writes `"key":value,` and returns the end, or null if the field needs an escape.
char* put_plain(char* out, const Field& field) {
  const auto put = [&out](std::string_view text, bool quoted, char after) {
    *out = '"';
    char* const start = out + (quoted ? 1 : 0);
    const bool plain = builtin::is_plain(text, [start](std::size_t offset, auto bytes) {
      std::memcpy(start + offset, &bytes, sizeof bytes);
    });
    out = start + text.size();
    *out = '"';
    out += quoted ? 1 : 0;
    *out++ = after;
    return plain || !quoted;
  };
  return put(field.key, true, ':') && put(field.value.text(), field.value.is_string(), ',')
             ? out
             : nullptr;
}

}  // namespace

Record::Record(Origin origin, std::size_t expected_bytes)
    : data_{origin.path.size() + sizeof(Header) + expected_bytes},
      path_size_{origin.path.size()},
      line_{origin.line} {
  data_.warm();
  data_.append(origin.path);
}

Record Record::from_json(std::string_view json, Origin origin) {
  Record record{origin, json.size()};
  if (!builtin::append_parsed_json(record, json)) {
    throw std::invalid_argument{Value{Value::Kind::string, json}.excerpt() +
                                " is JSON, but not an object"};
  }
  record.merge_duplicates();
  return record;
}

std::string Record::to_json() const {
  std::string json;
  append_json(json);
  return json;
}

void Record::append_json(std::string& out) const {
  out += '{';
  // A header is longer than the punctuation around a field, so plain fields take less room as JSON.
  const std::size_t size = out.size();
  out.resize(size + bytes());
  char* written = out.data() + size;
  Iterator field = begin();
  for (; field != end(); ++field) {
    char* const next = put_plain(written, *field);
    if (next == nullptr) {
      break;
    }
    written = next;
  }
  out.resize(static_cast<std::size_t>(written - out.data()));
  for (; field != end(); ++field) {
    Value{Value::Kind::string, (*field).key}.append_json(out);
    out += ':';
    (*field).value.append_json(out);
    out += ',';
  }
  if (!empty()) {
    out.pop_back();
  }
  out += '}';
}

Record::Iterator Record::locate(std::string_view key) const {
  return std::ranges::find(*this, key, &Field::key);
}

std::optional<Value> Record::find(std::string_view key) const {
  const Iterator found = locate(key);
  return found == end() ? std::nullopt : std::optional{(*found).value};
}

Value Record::at(std::string_view key) const {
  if (const auto value = find(key)) {
    return *value;
  }
  throw std::out_of_range{std::format("the field '{}' is missing", key)};
}

// Replaces the field with `bytes`, or appends them if `field` is end().
void Record::replace(Iterator field, std::string_view bytes) {
  const Iterator next = field == end() ? field : std::ranges::next(field);
  path_size_ = start();
  data_.replace(static_cast<std::size_t>(field.at_ - data_.view().data()),
                static_cast<std::size_t>(next.at_ - field.at_), bytes);
}

void Record::set(std::string_view key, Value value) {
  // Built apart, since the key and the value may be views into this record.
  Record field{{}, key.size() + value.text().size()};
  field.append(Value::string(key).text(), value);
  replace(locate(key), field.data_.view());
}

void Record::set(std::string_view key, std::int64_t number) {
  set(key, Value{Value::Kind::number, std::to_string(number)});
}

bool Record::erase(std::string_view key) {
  const Iterator found = locate(key);
  if (found == end()) {
    return false;
  }
  replace(found, {});
  return true;
}

void Record::merge_duplicates() {
  if (!may_repeat_a_key(*this)) {
    return;
  }
  std::vector<Field> fields;
  boost::unordered_flat_map<std::string_view, std::size_t> places;
  bool repeated = false;
  for (const Field field : *this) {
    if (const auto [place, added] = places.emplace(field.key, fields.size()); added) {
      fields.push_back(field);
    } else {
      fields[place->second].value = field.value;
      repeated = true;
    }
  }
  if (repeated) {
    Record merged{origin(), bytes()};
    for (const auto& [key, value] : fields) {
      merged.append(key, value);
    }
    *this = std::move(merged);
  }
}

std::string EventTraits<Record>::origin(const Record& record) {
  const Origin origin = record.origin();
  return origin.path.empty() ? "" : std::format("{}:{}", origin.path, origin.line);
}

Record EventTraits<Record>::to_failed(const Failure<Record>& failure) {
  const Origin origin = failure.event ? failure.event->origin() : Origin{};
  Record record{origin};
  record.set("stage", builtin::repair_utf8(failure.stage));
  record.set("reason", builtin::repair_utf8(failure.reason));
  record.set("attempts", failure.attempts);
  if (origin.path.empty()) {
    record.set("origin", Value::null());
  } else {
    Record place;
    place.set("path", builtin::repair_utf8(origin.path));
    place.set("line", static_cast<std::int64_t>(origin.line));
    record.set("origin", Value{Value::Kind::object, place.to_json()});
  }
  if (failure.event) {
    record.set("event", Value{Value::Kind::object, failure.event->to_json()});
  } else {
    record.set("event", Value::null());
  }
  return record;
}

}  // namespace seda
