#include "seda/builtin/unsigned_field.hpp"

#include <charconv>
#include <format>
#include <stdexcept>

namespace seda::builtin {

void set_unsigned(Record& record, std::string_view key, std::uint64_t number) {
  record.set(key, Value{Value::Kind::number, std::to_string(number)});
}

std::uint64_t unsigned_at(const Record& record, std::string_view key, std::uint64_t most) {
  const std::string_view text = record.at(key).text();
  std::uint64_t number = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      error != std::errc{} || end != text.end() || number > most) {
    throw std::invalid_argument{std::format("'{}' is not a whole number up to {}", key, most)};
  }
  return number;
}

}  // namespace seda::builtin
