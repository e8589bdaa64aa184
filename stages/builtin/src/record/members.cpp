#include "members.hpp"

#include <charconv>
#include <iterator>

#include "json.hpp"

namespace seda::builtin {

std::optional<Members> Members::of(std::optional<Value> value) {
  if (value && value->kind() == Value::Kind::object) {
    return Members{Record::from_json(value->text())};
  }
  if (value && value->kind() == Value::Kind::array) {
    return Members{elements_of(value->text()), true};
  }
  return std::nullopt;
}

std::string Members::key_for(const std::string& part) const {
  std::ptrdiff_t position = 0;
  const char* const end = part.data() + part.size();
  if (!is_array || std::from_chars(part.data(), end, position).ptr != end || position >= 0) {
    return part;
  }
  return std::to_string(position + std::ranges::distance(record));
}

OwnedValue Members::pack() const {
  if (!is_array) {
    return OwnedValue{{Value::Kind::object, record.to_json()}};
  }
  std::string json{'['};
  for (const Field element : record) {
    json += json.size() > 1 ? "," : "";
    element.value.append_json(json);
  }
  return OwnedValue{{Value::Kind::array, json + ']'}};
}

}  // namespace seda::builtin
