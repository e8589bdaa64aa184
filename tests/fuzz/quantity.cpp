// Durations, sizes and rates.

#include <cmath>
#include <format>

#include "seda/config/kinds.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

namespace kind = seda::config::kind;

template <class T>
std::optional<T> value_of(const seda::config::Kind& kind, std::string_view text) try {
  return std::any_cast<T>(kind.parse(
      {.shape = seda::config::Node::Shape::scalar, .mark = {3, 7}, .text = std::string{text}}));
} catch (const seda::config::ConfigError& error) {
  require(error.problems().size() == 1 && error.problems()[0].mark == seda::config::Mark{3, 7},
          "a refusal names the place of the value");
  return std::nullopt;
}

bool check_duration(std::string_view input) {
  static const auto any = kind::duration();
  static const auto above_zero = kind::duration(seda::config::Zero::refused);
  const auto duration = value_of<seda::Duration>(any, input);
  const auto positive = value_of<seda::Duration>(above_zero, input);
  require(!positive || (positive == duration && positive->count() > 0), "zero can be refused");
  if (duration) {
    require(duration->count() >= 0 && *duration <= std::chrono::days{3650},
            "a duration is in range");
    const auto again =
        value_of<seda::Duration>(any, std::format("{}s", seda::to_seconds(*duration)));
    // It goes through a double, which holds 53 bits.
    require(again && std::chrono::abs(*again - *duration) <= *duration / (std::int64_t{1} << 50),
            "a duration is the same in seconds");
  }
  return duration.has_value();
}

bool check_size(std::string_view input) {
  constexpr std::int64_t most = std::int64_t{1} << 40;
  static const auto sizes = kind::size(most);
  const auto size = value_of<std::int64_t>(sizes, input);
  if (size) {
    require(*size >= 1 && *size <= most, "a size is in range");
    require(value_of<std::int64_t>(sizes, std::format("{}B", *size)) == size,
            "a size is the same in bytes");
  }
  return size.has_value();
}

bool check_rate(std::string_view input) {
  static const auto rates = kind::rate();
  const auto rate = value_of<double>(rates, input);
  if (rate) {
    require(*rate > 0 && std::isnormal(1 / *rate), "a rate has a period");
    require(value_of<double>(rates, std::format("{}/s", *rate)) == rate,
            "a rate is the same for each second");
  }
  return rate.has_value();
}

}  // namespace

bool quantity(std::string_view input) {
  const int kinds = static_cast<int>(check_duration(input)) + static_cast<int>(check_size(input)) +
                    static_cast<int>(check_rate(input));
  require(kinds <= 1, "the unit tells the kind");
  return kinds == 1;
}

}  // namespace fuzz
