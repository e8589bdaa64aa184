#include "seda/builtin/number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace seda::builtin {
namespace {

std::string_view take_digits(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits{text.begin(), end};
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, char wanted) {
  const bool found = text.starts_with(wanted);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view without_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::optional<std::int64_t> take_exponent(std::string_view& text) {
  constexpr std::int64_t huge = 1'000'000'000'000'000;
  const bool negative = !take(text, '+') && take(text, '-');
  const std::string_view digits = take_digits(text);
  std::int64_t exponent = 0;
  for (const char digit : digits) {
    exponent = std::min(huge, (exponent * 10) + (digit - '0'));
  }
  return digits.empty() ? std::nullopt : std::optional{negative ? -exponent : exponent};
}

}  // namespace

// The number as 0.DIGITS times ten to the `scale`, where the first digit is not zero.
class Number::Digits {
 public:
  explicit Digits(const Number& number)
      : first_{number.whole_},
        second_{first_.empty() ? without_leading_zeros(number.fraction_) : number.fraction_},
        scale_{number.exponent_ + std::ssize(first_) + std::ssize(second_) -
               std::ssize(number.fraction_)} {}

  [[nodiscard]] std::size_t size() const { return first_.size() + second_.size(); }
  [[nodiscard]] std::int64_t scale() const { return scale_; }

  char operator[](std::size_t index) const {
    if (index < first_.size()) {
      return first_[index];
    }
    return index < size() ? second_[index - first_.size()] : '0';
  }

 private:
  std::string_view first_;
  std::string_view second_;
  std::int64_t scale_;
};

std::optional<Number> Number::parse(std::string_view text) {
  Number number;
  const bool plus = take(text, '+');
  number.negative_ = !plus && take(text, '-');
  const std::string_view whole = take_digits(text);
  number.whole_ = without_leading_zeros(whole);
  number.point_ = take(text, '.');
  number.fraction_ = take_digits(text);
  number.exponent_text_ = text;
  const auto exponent = take(text, 'e') || take(text, 'E') ? take_exponent(text) : 0;
  if (!exponent || !text.empty() || (whole.empty() && number.fraction_.empty())) {
    return std::nullopt;
  }
  number.exponent_ = *exponent;
  number.json_ = !plus && whole.size() == std::max<std::size_t>(number.whole_.size(), 1) &&
                 number.point_ != number.fraction_.empty();
  return number;
}

double Number::to_double() const {
  const std::string text = to_json();
  double value = std::copysign(Digits{*this}.scale() < 0 ? 0 : HUGE_VAL, negative_ ? -1 : 1);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string Number::to_json() const {
  std::string json = negative_ ? "-" : "";
  json += whole_.empty() ? "0" : whole_;
  if (!fraction_.empty()) {
    json.append(".").append(fraction_);
  }
  return json.append(exponent_text_);
}

std::weak_ordering operator<=>(const Number& a, const Number& b) {
  if (a.is_integer() && b.is_integer() && !a.negative_ && !b.negative_) {  // By far the usual case.
    return std::pair{a.whole_.size(), a.whole_} <=> std::pair{b.whole_.size(), b.whole_};
  }
  const Number::Digits left{a};
  const Number::Digits right{b};
  const auto sign = [](const Number& number, const Number::Digits& digits) {
    const int nonzero = digits.size() > 0 ? 1 : 0;
    return number.negative_ ? -nonzero : nonzero;
  };
  if (sign(a, left) != sign(b, right) || left.size() == 0) {
    return sign(a, left) <=> sign(b, right);
  }
  std::weak_ordering magnitude = left.scale() <=> right.scale();
  for (std::size_t i = 0; std::is_eq(magnitude) && i < std::max(left.size(), right.size()); ++i) {
    magnitude = left[i] <=> right[i];
  }
  return a.negative_ ? 0 <=> magnitude : magnitude;  // NOLINT(modernize-use-nullptr): it reverses.
}

}  // namespace seda::builtin
