#include "seda/builtin/encoding.hpp"

#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <stdexcept>

namespace seda::builtin {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view replacement_character = "\xef\xbf\xbd";

struct Mark {
  std::string_view bytes;
  std::string_view encoding;
};

// The mark of UTF-32LE begins with that of UTF-16LE, so it comes first.
constexpr auto marks = std::to_array<Mark>({{"\xef\xbb\xbf"sv, "utf-8"},
                                            {"\xff\xfe\0\0"sv, "utf-32le"},
                                            {"\0\0\xfe\xff"sv, "utf-32be"},
                                            {"\xff\xfe"sv, "utf-16le"},
                                            {"\xfe\xff"sv, "utf-16be"}});

std::shared_ptr<void> open_converter(const std::string& to, const std::string& from) {
  // With a suffix such as //IGNORE, iconv would drop bad bytes in silence.
  const bool plain = !from.empty() && !from.contains('/');
  iconv_t converter = plain ? ::iconv_open(to.c_str(), from.c_str()) : nullptr;
  if (converter == nullptr || reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw std::invalid_argument{
        std::format("unknown encoding '{}'; `iconv --list` shows the names", from)};
  }
  return {converter, ::iconv_close};
}

// Returns false at bytes that cannot be converted. But if `unit`, the size of a code unit, is
// given, it replaces each bad unit by U+FFFD and goes on.
bool convert(iconv_t converter, std::string_view in, std::string& out, std::size_t unit = 0) {
  constexpr auto failure = static_cast<std::size_t>(-1);
  std::array<char, 4096> chunk;
  char* source = const_cast<char*>(in.data());  // iconv only reads it.
  std::size_t unread = in.size();
  out.clear();
  ::iconv(converter, nullptr, nullptr, nullptr, nullptr);
  for (bool flushed = false; !flushed;) {
    char* target = chunk.data();
    std::size_t room = chunk.size();
    flushed = unread == 0;  // Without input, iconv gives what it has held back.
    const bool invalid =
        ::iconv(converter, flushed ? nullptr : &source, &unread, &target, &room) == failure &&
        errno != E2BIG;
    out.append(chunk.data(), target);
    if (invalid && unit == 0) {
      return false;
    }
    if (invalid) {
      out += replacement_character;
      source += std::min(unit, unread);
      unread -= std::min(unit, unread);
    }
  }
  return true;
}

}  // namespace

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

std::string repair_utf8(std::string_view bytes) {
  if (is_utf8(bytes)) {
    return std::string{bytes};
  }
  constexpr std::size_t longest_character = 4;
  std::string text;
  while (!bytes.empty()) {
    std::size_t length = 1;
    while (length <= longest_character && !is_utf8(bytes.substr(0, length))) {
      ++length;
    }
    const bool valid = length <= longest_character;
    text += valid ? bytes.substr(0, length) : replacement_character;
    bytes.remove_prefix(valid ? length : 1);
  }
  return text;
}

Decoder::Decoder(std::string encoding) : encoding_{std::move(encoding)} {
  if (encoding_ == "utf-8") {
    return;
  }
  converter_ = open_converter("utf-8", encoding_);
  // The encoder may start with a byte-order mark, so take what a second line feed adds.
  const auto encoder = open_converter(encoding_, "utf-8");
  std::string one;
  std::string two;
  if (!convert(encoder.get(), "\n", one) || !convert(encoder.get(), "\n\n", two)) {
    throw std::invalid_argument{std::format("the encoding '{}' has no line feed", encoding_)};
  }
  newline_ = two.substr(one.size());
}

Decoder Decoder::for_text(std::string_view& bytes, const std::string& stated_encoding) {
  for (const Mark& mark : marks) {
    if (bytes.starts_with(mark.bytes)) {
      bytes.remove_prefix(mark.bytes.size());
      return Decoder{std::string{mark.encoding}};
    }
  }
  return Decoder{stated_encoding};
}

bool Decoder::could_become_mark(std::string_view bytes) {
  return std::ranges::any_of(marks, [&](const Mark& mark) {
    return bytes.size() < mark.bytes.size() && mark.bytes.starts_with(bytes);
  });
}

bool Decoder::starts_with_mark(std::string_view bytes) {
  return std::ranges::any_of(marks,
                             [&](const Mark& mark) { return bytes.starts_with(mark.bytes); });
}

std::string_view Decoder::repair(std::string_view bytes) {
  if (converter_) {
    convert(converter_.get(), bytes, decoded_, newline_.size());
    bytes = decoded_;
  }
  return decoded_ = repair_utf8(bytes);
}

std::optional<std::string_view> Decoder::decode(std::string_view bytes) {
  if (converter_ && !convert(converter_.get(), bytes, decoded_)) {
    return std::nullopt;
  }
  const std::string_view text = converter_ ? decoded_ : bytes;
  return is_utf8(text) ? std::optional{text} : std::nullopt;
}

}  // namespace seda::builtin
