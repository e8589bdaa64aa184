#pragma once

// What a `read` remembers of a file, within a run and in a checkpoint.
//
// Throughout files/, a "text" is the content of one file, unpacked if the file is compressed. A
// text keeps its identity when its file is appended to, renamed, copied or compressed. A "log" is a
// name that a program writes to, such as "app.log", and holds a new text after each rotation.

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/paths/file_status.hpp"

namespace seda::builtin {

// A place between two lines. Offsets count the bytes of the text, after any decompression.
struct Position {
  std::uint64_t offset = 0;
  std::uint64_t line = 0;  // How many lines come before it.

  friend auto operator<=>(const Position&, const Position&) = default;
};

// The length and checksum of a short run of bytes.
struct Fingerprint {
  static constexpr std::size_t most_bytes = 1024;

  static Fingerprint of(std::string_view bytes);

  // This fingerprint with more bytes after it.
  [[nodiscard]] Fingerprint extended(std::string_view more) const;

  [[nodiscard]] bool starts(std::string_view text) const {
    return of(text.substr(0, bytes)) == *this;
  }
  [[nodiscard]] bool ends(std::string_view text) const {
    return text.size() >= bytes && of(text.substr(text.size() - bytes)) == *this;
  }

  friend auto operator<=>(const Fingerprint&, const Fingerprint&) = default;

  std::uint64_t bytes = 0;
  std::uint64_t crc32 = 0;
};

// A position in a text, with the fingerprints that tell this text from any other. They still match
// after the file is renamed, copied, compressed or appended to.
struct TextMark {
  friend bool operator==(const TextMark&, const TextMark&) = default;

  Fingerprint head{};  // Of the first bytes of the text.
  Position position{};
  Fingerprint tail{};  // Of the bytes just before the position.
};

// Whole lines that lie before a mark, and yet are not done.
struct Gap {
  friend auto operator<=>(const Gap&, const Gap&) = default;

  Position start{};
  std::uint64_t end = 0;
};

// How much of a text is done: everything before the mark, except the gaps.
struct Done {
  friend bool operator==(const Done&, const Done&) = default;

  TextMark mark{};
  std::vector<Gap> gaps{};  // In order.
  // Where the line before the mark starts, if it had no line feed and so may still grow.
  std::optional<std::uint64_t> unended_line{};
};

// Where a text was last seen.
struct Location {
  // Whether the text has the name of its log, and so has not been rotated.
  [[nodiscard]] bool is_live() const { return path == log_path || (!link.empty() && path == link); }
  friend bool operator==(const Location&, const Location&) = default;

  std::string path;  // Empty once the text has gone, and another has its log's name.
  // Where the lines were written: "app.log" for what is now "app.log.2.gz". Never a symbolic link.
  std::string log_path{};
  FileId id{};
  std::optional<std::uint64_t> size{};  // Of the text. Unknown until a compressed file is unpacked.
  // Only for a compressed file: its size on disk, and the checksum of its last bytes. These
  // identify the file without unpacking it.
  std::optional<Fingerprint> packed{};
  std::string link{};  // The link that led to `log_path`, if one did.
};

enum class Role : std::uint8_t {
  input,
  // A rotated file that was there before its log was first read. It is not read.
  older,
  // A file that holds only lines that an input has too. It is not read.
  copy,
  // An input that has gone with unread lines. The loss has been reported.
  lost,
};

struct Bookmark {
  friend bool operator==(const Bookmark&, const Bookmark&) = default;

  Location location;
  Done done{};
  Role role = Role::input;
  bool missing = false;  // The text has gone: see TrackedFile::is_gone().
};

}  // namespace seda::builtin
