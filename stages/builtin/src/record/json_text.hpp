#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace seda::builtin {

inline bool needs_escape(char c) {
  return c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20;
}

// Whether JSON can hold the text without escapes. This tests sixteen bytes at a time, with the
// compiler's portable vectors. Reads overlap at the end, so that no byte outside the text is
// touched. Every byte is also passed to `see(offset, bytes)`, in pieces whose size is known at
// compile time, so that a caller can copy in the same pass.
template <class See>
[[gnu::always_inline]] inline bool is_plain(std::string_view text, See see) {
  using Block = std::uint8_t __attribute__((vector_size(16)));
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  const auto load = [&]<class Word>(Word word, std::size_t offset) {
    std::memcpy(&word, text.data() + offset, sizeof word);
    see(offset, word);
    return word;
  };
  const auto special = [](Block block) {
    return std::bit_cast<Halves>((block == '"') | (block == '\\') | (block < 0x20));
  };
  const std::size_t size = text.size();
  Halves found{};
  if (size >= 16) {
    for (std::size_t offset = 0; offset + 16 < size; offset += 16) {
      found |= special(load(Block{}, offset));
    }
    found |= special(load(Block{}, size - 16));
  } else if (size >= 8) {
    found = special(
        std::bit_cast<Block>(Halves{load(std::uint64_t{}, 0), load(std::uint64_t{}, size - 8)}));
  } else if (size >= 4) {
    const std::uint64_t word =
        (std::uint64_t{load(std::uint32_t{}, 0)} << 32) | load(std::uint32_t{}, size - 4);
    found = special(std::bit_cast<Block>(Halves{word, word}));
  } else {
    for (std::size_t offset = 0; offset < size; ++offset) {
      found[0] |= needs_escape(load(char{}, offset)) ? 1U : 0U;
    }
  }
  return (found[0] | found[1]) == 0;
}

inline bool is_plain(std::string_view text) {
  return is_plain(text, [](std::size_t, auto) {});
}

}  // namespace seda::builtin
