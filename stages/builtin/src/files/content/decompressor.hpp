#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace seda::builtin {

// Unpacks gzip or zstd, with any number of members or frames. Not thread-safe.
class Decompressor {
 public:
  // For data that starts with `bytes`, or null if that is not compressed. Throws
  // std::invalid_argument for another well-known compression, which must not be taken for text.
  static std::unique_ptr<Decompressor> for_data(std::string_view bytes);

  // Whether more bytes are needed to tell if these begin compressed data.
  static bool could_become_magic(std::string_view bytes);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Takes bytes off the front of `packed`, and returns how many it put in `text`. 0 means that it
  // needs more input. Throws std::invalid_argument if the data is damaged.
  virtual std::size_t unpack(std::string_view& packed, std::span<char> text) = 0;

  // Whether the data could end here.
  [[nodiscard]] virtual bool is_complete() const = 0;
};

}  // namespace seda::builtin
