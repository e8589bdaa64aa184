#include "seda/builtin/value.hpp"

#include <format>
#include <stdexcept>

#include "json_text.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/builtin/number.hpp"

namespace seda {
namespace {

void append_escape(std::string& out, char c) {
  switch (c) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default: out += std::format("\\u{:04x}", static_cast<int>(c));
  }
}

// The length of the text before the first character that needs an escape.
std::size_t plain_length(std::string_view text) {
  constexpr std::size_t block = 16;
  std::size_t length = 0;
  while (length + block <= text.size() && builtin::is_plain({text.data() + length, block})) {
    length += block;
  }
  while (length < text.size() && !builtin::needs_escape(text[length])) {
    ++length;
  }
  return length;
}

}  // namespace

Value Value::string(std::string_view text) {
  if (!builtin::is_utf8(text)) {
    throw std::invalid_argument{"the text is not valid UTF-8"};
  }
  return {Kind::string, text};
}

Value Value::number(std::string_view spelling) {
  if (const auto number = builtin::Number::parse(spelling); !number || !number->is_json()) {
    throw std::invalid_argument{Value{Kind::string, spelling}.excerpt() + " is not a JSON number"};
  }
  return {Kind::number, spelling};
}

void Value::append_json(std::string& out) const {
  if (!is_string()) {
    out += text_;
    return;
  }
  out += '"';
  std::string_view rest = text_;
  for (std::size_t plain = builtin::is_plain(rest) ? rest.size() : plain_length(rest);
       plain < rest.size(); plain = plain_length(rest)) {
    out += rest.substr(0, plain);
    append_escape(out, rest[plain]);
    rest.remove_prefix(plain + 1);
  }
  out += rest;
  out += '"';
}

std::string Value::excerpt() const {
  constexpr std::size_t longest = 60;
  std::string json;
  Value{kind_, builtin::repair_utf8(text_.substr(0, longest))}.append_json(json);
  return text_.size() > longest ? json + "..." : json;
}

}  // namespace seda
