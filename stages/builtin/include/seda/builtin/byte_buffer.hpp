#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace seda::builtin {

// A growable buffer of bytes. Unlike std::string, it hands out room inline and uninitialised, which
// saves most of the cost of adding a short field to a record. Empty after a move.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  explicit ByteBuffer(std::size_t capacity)
      : bytes_{std::make_unique_for_overwrite<Bytes>(capacity)}, capacity_{capacity} {}
  ByteBuffer(const ByteBuffer& other) : ByteBuffer{other.size_} { append(other.view()); }
  ByteBuffer(ByteBuffer&& other) noexcept { swap(other); }
  ~ByteBuffer() = default;

  ByteBuffer& operator=(ByteBuffer other) noexcept {
    swap(other);
    return *this;
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }

  // Writes to the first cache lines, so that this core starts to take them over from the core that
  // last used the memory. Call it only while the buffer is empty.
  void warm();

  // Adds `count` bytes for the caller to fill.
  char* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      ByteBuffer larger{std::max(size_ + count, 2 * capacity_)};
      std::copy_n(bytes_.get(), size_, larger.bytes_.get());
      larger.size_ = size_;
      swap(larger);
    }
    return bytes_.get() + std::exchange(size_, size_ + count);
  }

  // `text` must not be a view into this buffer.
  void append(std::string_view text) { std::ranges::copy(text, extend(text.size())); }
  void replace(std::size_t offset, std::size_t count, std::string_view text);

 private:
  using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): its length is known only at run time.

  void swap(ByteBuffer& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::unique_ptr<Bytes> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace seda::builtin
