#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace seda::builtin {

bool is_utf8(std::string_view bytes);

// For text from outside a record, such as a path: bytes that are not UTF-8 become U+FFFD.
std::string repair_utf8(std::string_view bytes);

// What becomes of a line with bytes that are not in its encoding.
enum class Invalid : std::uint8_t { fail, replace };

// Turns text in one encoding into UTF-8, with iconv. Not thread-safe.
class Decoder {
 public:
  // Throws std::invalid_argument if the system does not know the encoding.
  explicit Decoder(std::string encoding);

  // The decoder for a text that starts with `bytes`. A byte-order mark overrides `stated_encoding`,
  // and is removed from `bytes`.
  static Decoder for_text(std::string_view& bytes, const std::string& stated_encoding);

  // Whether more bytes are needed to tell if these begin with a byte-order mark.
  static bool could_become_mark(std::string_view bytes);
  static bool starts_with_mark(std::string_view bytes);

  // Nothing if the bytes are not in the encoding. The result may be a view of `bytes`, and is valid
  // only until the next call.
  std::optional<std::string_view> decode(std::string_view bytes);

  // The same, with U+FFFD for the bytes that are not in the encoding.
  std::string_view repair(std::string_view bytes);

  [[nodiscard]] const std::string& encoding() const { return encoding_; }

  // The bytes of a line feed in this encoding.
  [[nodiscard]] const std::string& newline() const { return newline_; }

 private:
  std::string encoding_;
  std::string newline_ = "\n";
  std::shared_ptr<void> converter_;  // Null for UTF-8.
  std::string decoded_;
};

}  // namespace seda::builtin
