#pragma once

#include <concepts>
#include <format>
#include <string>
#include <string_view>
#include <vector>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/record.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::monitor {

// Builds a JSON object from any text, valid UTF-8 or not.
class JsonObject {
 public:
  static std::string quote(std::string_view text) {
    std::string json;
    Value::string(builtin::repair_utf8(text)).append_json(json);
    return json;
  }

  JsonObject& set(std::string_view key, Value value) {
    record_.append(builtin::repair_utf8(key), value);
    return *this;
  }
  JsonObject& set(std::string_view key, std::string_view text) {
    return set(key, Value::string(builtin::repair_utf8(text)));
  }
  JsonObject& set(std::string_view key, std::integral auto number) {
    return set(key, Value{Value::Kind::number, std::format("{}", number)});
  }
  JsonObject& set(std::string_view key, double number) {
    return set(key, Value{Value::Kind::number, std::format("{:.7f}", number)});
  }
  JsonObject& set(std::string_view key, const JsonObject& object) {
    return set(key, Value{Value::Kind::object, object.text()});
  }

  // Each item is JSON already.
  JsonObject& set(std::string_view key, const std::vector<std::string>& items) {
    return set(key, Value{Value::Kind::array, std::format("[{}]", joined(items, ","))});
  }

  [[nodiscard]] std::string text() const { return record_.to_json(); }

 private:
  Record record_;
};

}  // namespace seda::monitor
