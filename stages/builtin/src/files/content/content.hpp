#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

#include "decompressor.hpp"
#include "files/checkpoint/bookmark.hpp"
#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

// Compressed data that stops halfway, perhaps because it is still being written.
struct CutShort : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads a file's text from front to back, unpacking it if it is compressed. Not thread-safe, but
// several objects can share a descriptor unless it is a stream.
//
// Every error is a std::runtime_error that names the file.
class Content {
 public:
  enum class Access : std::uint8_t { file, stream };

  // After a stop, the text seems to end where it is.
  Content(std::shared_ptr<Descriptor> file, Access access, std::stop_token stop);

  // The same file, from its start.
  [[nodiscard]] Content reopen() const { return {file_, access_, stop_}; }

  // Returns how many bytes came, or 0 at the end.
  std::size_t read(std::span<char> space);

  // Returns fewer bytes only at the end.
  std::string read_up_to(std::size_t count);

  // Goes forward. Returns false, and stays at the end, if the text is shorter.
  bool skip_to(std::uint64_t offset);

  // Whether this is the text that the mark was made in. May skip forward to the mark.
  bool reaches(const TextMark& mark);

  // A mark at the end of the text, without a count of lines.
  TextMark skip_to_end();

  // Whether the file still has its head, and `bytes` just before `end`. False after a truncation.
  [[nodiscard]] bool is_intact(std::string_view bytes, std::uint64_t end) const;

  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // The first bytes of the text, and those just before the offset. A stream has neither.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] std::string_view tail() const { return tail_; }

  [[nodiscard]] bool is_compressed() const { return decompressor_ != nullptr; }
  // See Location::packed.
  [[nodiscard]] std::optional<Fingerprint> packed() const;
  [[nodiscard]] const Descriptor& file() const { return *file_; }
  // The file's status when the head was read.
  [[nodiscard]] const FileStatus& status() const { return status_; }

 private:
  void read_head();
  void unpack_head();
  std::size_t read_stored(std::span<char> space);
  std::size_t read_text(std::span<char> space);
  bool refill();

  std::shared_ptr<Descriptor> file_;
  Access access_;
  std::stop_token stop_;
  std::unique_ptr<Decompressor> decompressor_;

  std::string stored_;  // Bytes of the file, of which the last `unused_` have not been used yet.
  std::size_t unused_ = 0;
  std::uint64_t stored_offset_ = 0;

  FileStatus status_;
  std::string head_;
  std::string tail_;
  std::uint64_t offset_ = 0;
};

// Opens a file to be read, without waiting for a FIFO's writer.
std::shared_ptr<Descriptor> open_input(const std::string& path);

}  // namespace seda::builtin
