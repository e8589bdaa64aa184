#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace seda {

// A view of one JSON value. It lasts as long as the text that it refers to.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  // Unchecked: `text` must be what text() describes, in valid UTF-8.
  constexpr Value(Kind kind, std::string_view text) : text_{text}, kind_{kind} {}

  // string() throws std::invalid_argument unless the text is valid UTF-8, and number() unless the
  // spelling is a JSON number.
  static Value string(std::string_view text);
  static Value number(std::string_view spelling);
  static constexpr Value boolean(bool value) { return {Kind::boolean, value ? "true" : "false"}; }
  static constexpr Value null() { return {Kind::null, "null"}; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }

  // A string's characters, with no quotes or escapes. For any other kind, its compact JSON.
  [[nodiscard]] std::string_view text() const { return text_; }

  void append_json(std::string& out) const;

  // The JSON, cut short to fit into a message.
  [[nodiscard]] std::string excerpt() const;

  friend bool operator==(const Value&, const Value&) = default;

 private:
  std::string_view text_;
  Kind kind_;
};

// A value that owns its text.
class OwnedValue {
 public:
  explicit OwnedValue(Value value = Value::null()) : text_{value.text()}, kind_{value.kind()} {}

  [[nodiscard]] Value view() const { return {kind_, text_}; }

 private:
  std::string text_;
  Value::Kind kind_;
};

}  // namespace seda
