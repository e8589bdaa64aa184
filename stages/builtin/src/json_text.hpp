#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace seda::builtin {

inline bool needs_escape(char c) {
  return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20;
}

// Whether JSON can hold the text as it is. This tests eight bytes at a time: subtracting n from
// each byte sets the top bit of a byte that was below n.
inline bool is_plain(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto special = [&](std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + offset, sizeof word);
    return ((word - (ones * 0x20)) | ((word ^ (ones * '"')) - ones) |
            ((word ^ (ones * '\\')) - ones)) &
           ~word & (ones * 0x80);
  };
  std::uint64_t found = 0;
  if (text.size() < sizeof found) {
    for (const char c : text) {
      found |= needs_escape(c) ? 1U : 0U;
    }
    return found == 0;
  }
  const std::size_t last = text.size() - sizeof found;
  for (std::size_t offset = 0; offset < last; offset += sizeof found) {
    found |= special(offset);
  }
  return (found | special(last)) == 0;
}

}  // namespace seda::builtin
