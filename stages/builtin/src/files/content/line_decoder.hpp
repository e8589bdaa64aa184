#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/line_splitter.hpp"

namespace seda::builtin {

// Turns the bytes of one file into lines of UTF-8. Not thread-safe.
//
// The lines are the same however the bytes are cut into blocks. Each line is valid until the next
// call.
class LineDecoder {
 public:
  enum class Fault : std::uint8_t {
    none,
    too_long,
    undecodable,
    carriage_returns,  // The text has no line feed at all, and seems to end its lines in CR.
    unmarked_wide,     // It looks like UTF-16 with no byte-order mark. No line follows this one.
  };

  struct Line {
    // Without its LF or CRLF. For `undecodable`, the raw bytes. Empty for `too_long` and
    // `unmarked_wide`.
    std::string_view text;
    Fault fault = Fault::none;
    std::size_t ending = 0;  // How many bytes its LF or CRLF took.

    [[nodiscard]] bool is_blank() const {
      return fault == Fault::none && text.find_first_not_of(" \t") == std::string_view::npos;
    }
  };

  // A byte-order mark overrides the encoding. Throws as Decoder does.
  LineDecoder(const std::string& encoding, std::size_t max_line, Invalid invalid = Invalid::fail);

  // Call this after a seek to the start of a line. `head` is the start of the text, for its
  // byte-order mark.
  void resume(std::string_view head);

  // Skips zero bytes at the start. A program that keeps writing at its old offset after its file
  // was truncated leaves such a hole. In a wide encoding a hole cannot be told from text, and is
  // kept.
  void allow_hole() { allows_hole_ = decoder_.newline().size() == 1; }
  [[nodiscard]] bool has_hole() const { return has_hole_; }

  // Read into space(), then pass the number of bytes to add().
  std::span<char> space() { return lines_.space(); }
  void add(std::size_t count) { lines_.add(count); }

  // The next whole line.
  std::optional<Line> next();

  // As next(), once the text has ended, so that a last line needs no line feed.
  std::optional<Line> next_at_end();

  // How many of the bytes come after the last line.
  [[nodiscard]] std::size_t unread() const { return lines_.unread().size(); }

  // Whether there are bytes that are not yet a line, even if too many to be kept.
  [[nodiscard]] bool has_unended_line() const { return lines_.has_rest(); }

  // Whether the text so far has no line feed, and carriage returns where one would expect them.
  [[nodiscard]] bool seems_to_end_lines_in_cr() const;

  // A fault of a line, in words.
  [[nodiscard]] std::string explain(Fault fault) const;

 private:
  enum class State : std::uint8_t { before_text, first_line, later_lines, refused };

  void skip_hole();
  std::optional<Line> begin();
  Line decode(LineSplitter::Line line, std::size_t ending);

  std::size_t max_line_;
  Invalid invalid_;
  LineSplitter lines_;
  Decoder decoder_;
  State state_ = State::before_text;
  bool allows_hole_ = false;
  bool has_hole_ = false;
};

}  // namespace seda::builtin
