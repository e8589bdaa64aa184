#include "seda/builtin/value.hpp"

#include <fmt/core.h>

#include <algorithm>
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
    default: out += fmt::format("\\u{:04x}", static_cast<int>(c));
  }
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
  for (bool plain = builtin::is_plain(rest); !plain;) {
    const auto* const special =
        std::ranges::find_if(rest, [](char c) { return builtin::needs_escape(c); });
    plain = special == rest.end();
    if (!plain) {
      out.append(rest.data(), static_cast<std::size_t>(special - rest.begin()));
      append_escape(out, *special);
      rest = {special + 1, rest.end()};
    }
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
