// An input is two numbers, a line each.

#include "seda/builtin/number.hpp"

#include <cstdlib>
#include <string>

#include "targets.hpp"

namespace fuzz {
namespace {

using seda::builtin::Number;

std::optional<Number> checked_number(std::string_view text) {
  const auto number = Number::parse(text);
  if (number) {
    const std::string spelling = number->to_json();
    const auto again = Number::parse(spelling);
    require(again && again->is_json() && *again == *number, "its JSON is the same number");
    require(number->is_json() == (spelling == text), "JSON keeps its spelling");
    require(number->to_double() == std::strtod(std::string{text}.c_str(), nullptr),
            "its double is that of strtod");
  }
  return number;
}

}  // namespace

bool number(std::string_view input) {
  const auto a = checked_number(take_line(input));
  const auto b = checked_number(take_line(input));
  if (!a || !b) {
    return false;
  }
  require((*a < *b) == (*b > *a) && (*a > *b) == (*b < *a),
          "the order is the same from both sides");
  require(a->to_double() >= b->to_double() || *a < *b, "the order is that of the doubles");
  return true;
}

}  // namespace fuzz
