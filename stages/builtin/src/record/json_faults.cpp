#include "json_faults.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>

#include "seda/builtin/number.hpp"
#include "seda/builtin/value.hpp"

namespace seda::builtin {
namespace {

using Explanation = std::optional<std::string>;

constexpr std::string_view json_space = " \t\r\n";
constexpr std::string_view after_a_word = " \t\r\n,:[]{}\"";

constexpr const char* part_of_a_value =
    "it is only part of a value, which is cut short or spread over several lines; "
    "`jq -c .` puts each value on one line, and `jq -c '.[]'` each element of an array";

// The UTF-16 code unit of the `\uXXXX` that starts the text.
std::optional<unsigned> escaped_unit(std::string_view text) {
  unsigned unit = 0;
  const bool valid =
      text.size() >= 6 && text.starts_with("\\u") &&
      std::from_chars(text.begin() + 2, text.begin() + 6, unit, 16).ptr == text.begin() + 6;
  return valid ? std::optional{unit} : std::nullopt;
}

bool is_high_surrogate(unsigned unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool is_low_surrogate(unsigned unit) { return unit >= 0xDC00 && unit < 0xE000; }

// Each `take_` function removes one token from the start of `rest`, unless the token has a fault.

Explanation take_escape(std::string_view& rest) {
  const auto unit = escaped_unit(rest);
  if (!unit) {
    if (rest.size() > 1 && !std::string_view{R"("\/bfnrt)"}.contains(rest[1])) {
      return R"(a backslash starts no valid escape; write a backslash itself as \\)";
    }
    rest.remove_prefix(std::min<std::size_t>(2, rest.size()));
  } else if (!is_high_surrogate(*unit) && !is_low_surrogate(*unit)) {
    rest.remove_prefix(6);
  } else if (is_high_surrogate(*unit) &&
             is_low_surrogate(escaped_unit(rest.substr(6)).value_or(0))) {
    rest.remove_prefix(12);
  } else {
    return std::format(
        R"({} is half of a surrogate pair, as when text is cut inside an emoji; have the producer )"
        R"(cut between characters, or replace the escape with \ufffd)",
        rest.substr(0, 6));
  }
  return std::nullopt;
}

Explanation take_string(std::string_view& rest) {
  for (rest.remove_prefix(1); !rest.starts_with('"');) {
    if (rest.empty()) {
      return part_of_a_value;
    }
    if (const auto byte = static_cast<unsigned char>(rest.front()); byte < ' ') {
      return std::format(R"(a string holds a raw control character; write it as \u{:04x})", byte);
    }
    if (rest.front() != '\\') {
      rest.remove_prefix(1);
    } else if (Explanation fault = take_escape(rest)) {
      return fault;
    }
  }
  rest.remove_prefix(1);
  return std::nullopt;
}

std::string_view advice_on_word(std::string_view word, bool outermost) {
  const auto is_any_of = [](std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, text);
  };
  if (is_any_of(word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0),
                {"NaN", "nan", "Infinity", "Inf", "inf"})) {
    return "JSON has no such number, so have the producer write null or put it in quotes";
  }
  if (is_any_of(word, {"True", "False", "None", "TRUE", "FALSE", "NULL", "nil", "undefined"})) {
    return "write true, false or null";
  }
  if (word.starts_with("//") || word.starts_with("/*") || word.starts_with('#')) {
    return "JSON has no comments";
  }
  if (const auto number = Number::parse(word)) {
    return "write a number with no plus sign, leading zero or bare point, or put it in quotes";
  }
  return outermost ? "if the JSON stands amid other text, cut it out with a `regex` first"
                   : "keys and text need straight double quotes";
}

Explanation take_word(std::string_view& rest, bool outermost) {
  const std::string_view word = rest.substr(0, rest.find_first_of(after_a_word));
  const auto number = Number::parse(word);
  rest.remove_prefix(word.size());
  if (word == "true" || word == "false" || word == "null" || (number && number->is_json())) {
    return std::nullopt;
  }
  if (rest.empty() && !outermost) {
    return part_of_a_value;
  }
  return std::format("{} is not a value; {}", Value{Value::Kind::string, word}.excerpt(),
                     advice_on_word(word, outermost));
}

}  // namespace

Explanation explain_invalid_json(std::string_view text) {
  std::ptrdiff_t depth = 0;
  std::size_t values = 0;  // How many values have begun outside all brackets.
  char previous = ' ';     // The first character of the token before.
  for (std::size_t start = 0;
       (start = text.find_first_not_of(json_space)) != std::string_view::npos;) {
    text.remove_prefix(start);
    const char first = text.front();
    const bool closes = first == ']' || first == '}';
    const bool separates = first == ',' || first == ':';
    if (depth == 0 && (closes || separates)) {
      return part_of_a_value;
    }
    if (closes && previous == ',') {
      return std::format("a comma stands before '{}'; remove the comma", first);
    }
    values += depth == 0 ? 1 : 0;
    previous = first;
    if (closes || separates || first == '[' || first == '{') {
      depth += static_cast<int>(!closes && !separates) - static_cast<int>(closes);
      text.remove_prefix(1);
    } else if (Explanation fault = first == '"' ? take_string(text) : take_word(text, depth == 0)) {
      return fault;
    }
  }
  if (depth > 0) {
    return part_of_a_value;
  }
  if (values == 1) {
    return std::nullopt;
  }
  return values == 0 ? "there is no value"
                     : "there is more after the value; `jq -c .` puts each value on its own line";
}

}  // namespace seda::builtin
