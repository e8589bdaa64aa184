#include "seda/config/kinds.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <span>

#include "schema_parts.hpp"
#include "seda/config/suggest.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::config {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

constexpr auto seconds_in = std::to_array<Unit>({{"ns", 1e-9},
                                                 {"us", 1e-6},
                                                 {"µs", 1e-6},
                                                 {"ms", 1e-3},
                                                 {"s", 1},
                                                 {"m", 60},
                                                 {"min", 60},
                                                 {"h", 3600},
                                                 {"d", 86400}});
constexpr auto bytes_in = std::to_array<Unit>({{"", 1},
                                               {"B", 1},
                                               {"kB", 1e3},
                                               {"KB", 1e3},
                                               {"MB", 1e6},
                                               {"GB", 1e9},
                                               {"TB", 1e12},
                                               {"KiB", 0x1p10},
                                               {"MiB", 0x1p20},
                                               {"GiB", 0x1p30},
                                               {"TiB", 0x1p40}});
constexpr auto per_second_in = std::to_array<Unit>({{"/ms", 1e3},
                                                    {"/s", 1},
                                                    {"/m", 1.0 / 60},
                                                    {"/min", 1.0 / 60},
                                                    {"/h", 1.0 / 3600},
                                                    {"/d", 1.0 / 86400}});
constexpr auto no_unit = std::to_array<Unit>({{"", 1}});

constexpr double longest_seconds = 3650 * 86400.0;

// Reads a number and one of the units, and checks that the result lies within the bounds.
double parse_quantity(const Node& node, std::span<const Unit> units, double least, double most,
                      std::string_view expected) {
  const std::string& text = node.text;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  std::string_view suffix{end, text.data() + text.size()};
  suffix.remove_prefix(suffix.starts_with(' ') ? 1 : 0);
  const auto unit = std::ranges::find(units, suffix, &Unit::suffix);
  if (!node.is_scalar() || error != std::errc{} || unit == units.end() || std::isnan(value) ||
      value * unit->factor < least || value * unit->factor > most) {
    node.reject_as_not(expected);
  }
  return value * unit->factor;
}

std::string quantity_schema(std::span<const Unit> units) {
  std::vector<std::string_view> suffixes(units.size());
  std::ranges::transform(units, suffixes.begin(), &Unit::suffix);
  return schema::or_variable(
      std::format(R"({{"type":"string","pattern":"^[0-9.eE+-]+ ?({})$"}})", joined(suffixes, "|")));
}

}  // namespace

std::string parse_text(const Node& node) {
  if (!node.is_scalar()) {
    node.reject_as_not("text");
  }
  return node.text;
}

std::optional<bool> spelled_boolean(std::string_view text) {
  const auto is_any_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text) != words.end();
  };
  if (is_any_of({"true", "True", "TRUE"})) {
    return true;
  }
  return is_any_of({"false", "False", "FALSE"}) ? std::optional{false} : std::nullopt;
}

bool parse_boolean(const Node& node) {
  const std::optional<bool> value = spelled_boolean(node.text);
  if (!value) {
    node.reject_as_not("true or false");
  }
  return *value;
}

std::int64_t parse_integer(const Node& node, std::int64_t least, std::int64_t most) {
  const char* const end = node.text.data() + node.text.size();
  std::int64_t value = 0;
  const auto result = std::from_chars(node.text.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end || value < least || value > most) {
    node.reject_as_not(most == std::numeric_limits<std::int64_t>::max()
                           ? std::format("a whole number, {} or more", least)
                           : std::format("a whole number from {} to {}", least, most));
  }
  return value;
}

Duration parse_duration(const Node& node, Zero zero) {
  const bool positive = zero == Zero::refused;
  const double seconds =
      parse_quantity(node, seconds_in, positive ? 1e-9 : 0, longest_seconds,
                     std::format("a duration{} with a unit, such as 250ms, 5s or 2m, up to 3650d",
                                 positive ? " above zero" : ""));
  return std::chrono::round<Duration>(std::chrono::duration<double>{seconds});
}

std::size_t parse_choice(const Node& node, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, parse_text(node));
  if (found == choices.end()) {
    throw ConfigError{node.mark, std::format("{}: unknown value {}{}", node.key, node.describe(),
                                             suggest(node.text, choices))};
  }
  return static_cast<std::size_t>(found - choices.begin());
}

namespace kind {

Kind text() { return {"text", schema::scalar, parse_text}; }

Kind boolean() {
  return {"true or false", schema::or_variable(R"({"type":"boolean"})"), parse_boolean};
}

Kind integer(std::int64_t least, std::int64_t most) {
  return {"integer",
          schema::or_variable(
              std::format(R"({{"type":"integer","minimum":{},"maximum":{}}})", least, most)),
          [=](const Node& node) { return parse_integer(node, least, most); }};
}

Kind number(double least, double most) {
  return {"number",
          schema::or_variable(
              std::format(R"({{"type":"number","minimum":{},"maximum":{}}})", least, most)),
          [=](const Node& node) {
            return parse_quantity(node, no_unit, least, most,
                                  std::format("a number from {:.15g} to {:.15g}", least, most));
          }};
}

Kind duration(Zero zero) {
  return {"duration", quantity_schema(seconds_in),
          [zero](const Node& node) { return parse_duration(node, zero); }};
}

Kind size(std::int64_t most) {
  return {"size", schema::any_of({R"({"type":"integer","minimum":1})", quantity_schema(bytes_in)}),
          [most](const Node& node) {
            return static_cast<std::int64_t>(std::round(parse_quantity(
                node, bytes_in, 1, static_cast<double>(most),
                std::format("a size such as 500kB or 16MiB, up to {}GiB", most >> 30))));
          }};
}

Kind rate() {
  return {"rate", quantity_schema(per_second_in), [](const Node& node) {
            return parse_quantity(node, per_second_in, 1 / longest_seconds, 1e12,
                                  "a rate above zero, such as 100/s, 30/m or 5/h");
          }};
}

Kind choice(const std::vector<std::string>& choices) {
  return {joined(choices, ", "), schema::or_variable(schema::one_word_of(choices)),
          [choices](const Node& node) { return choices[parse_choice(node, choices)]; }};
}

Kind group(const Options& members) {
  return {
      "mapping", schema::object(members),
      [members](const Node& node) { return Settings::read(node, members, "'" + node.key + "'"); },
      std::make_shared<Options>(members)};
}

}  // namespace kind
}  // namespace seda::config
