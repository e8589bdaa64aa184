#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace seda::builtin {

// Cuts a stream of bytes into lines. Its memory is bounded by the longest allowed line. A view
// lasts until the next call of space(). Not thread-safe.
class LineSplitter {
 public:
  struct Line {
    std::string_view bytes;  // Without the line feed. Empty if the line was too long.
    bool too_long = false;
  };

  explicit LineSplitter(std::size_t longest_line) : longest_line_{longest_line} {}

  // Read into space(), then pass the number of bytes to add().
  std::span<char> space();
  void add(std::size_t count) { end_ += count; }

  [[nodiscard]] std::string_view unread() const { return {buffer_.data() + begin_, end_ - begin_}; }
  void skip(std::size_t count) { begin_ += count; }

  // The next whole line. `newline` is one code unit of the encoding, and the same in every call.
  std::optional<Line> next(std::string_view newline);

  // At the end of the stream: a last line that has no line feed.
  std::optional<Line> rest();
  [[nodiscard]] bool has_rest() const { return end_ > begin_ || overflowed_; }

  // Forgets the unread bytes, so that the next ones start a line.
  void clear() { rest(); }

 private:
  Line take(std::size_t length, std::size_t ending);

  std::size_t longest_line_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t searched_ = 0;  // This many of the unread bytes hold no line feed.
  bool overflowed_ = false;   // The start of the current line has been thrown away.
};

}  // namespace seda::builtin
