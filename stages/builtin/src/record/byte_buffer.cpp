#include "seda/builtin/byte_buffer.hpp"

#include <string>

namespace seda::builtin {

void ByteBuffer::warm() {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < std::min(capacity_, 7 * cache_line); offset += cache_line) {
    bytes_[offset] = 0;
  }
}

void ByteBuffer::replace(std::size_t offset, std::size_t count, std::string_view text) {
  const std::size_t tail = size_ - offset - count;
  extend(text.size() - std::min(count, text.size()));
  char* const place = bytes_.get() + offset;
  std::char_traits<char>::move(place + text.size(), place + count, tail);
  std::ranges::copy(text, place);
  size_ = offset + text.size() + tail;
}

}  // namespace seda::builtin
