#pragma once

// What the kernel says about a file.

#include <cstdint>
#include <expected>
#include <string>

#include "seda/builtin/descriptor.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// Identifies a file through renames and reboots. It is only a hint, since a file can be rewritten:
// the content decides.
struct FileId {
  // Inodes are soon reused, so the birth times must agree too, where both are known.
  [[nodiscard]] bool agrees_with(FileId other) const {
    return inode == other.inode && (born == other.born || born == 0 || other.born == 0);
  }
  friend auto operator<=>(const FileId&, const FileId&) = default;

  std::uint64_t inode = 0;
  std::uint64_t born = 0;  // Nanoseconds since 1970, or 0 if that is not known.
};

struct FileStatus {
  // How long ago the file was written. Never negative, even if the clock has been set back.
  [[nodiscard]] Duration age() const;
  // As age(), from the file's creation if that is known.
  [[nodiscard]] Duration time_since_birth() const;
  friend bool operator==(const FileStatus&, const FileStatus&) = default;

  std::uint64_t device = 0;
  FileId id{};
  std::uint64_t size = 0;
  std::uint64_t modified = 0;  // Nanoseconds since 1970.
  std::uint32_t links = 0;
  bool is_regular = false;
  bool has_blocks = false;  // False for an empty file, and for a virtual one as in /proc.
};

// Follows links. The error is an errno.
std::expected<FileStatus, int> status_of(const std::string& path);
FileStatus status_of(const Descriptor& file);

// A path that leads to an open file, even after it has been moved or deleted.
std::string path_through_proc(const Descriptor& file);

enum class Writer : std::uint8_t { none, some, unknown };

// Whether any process has the file open for writing. The kernel tells only the file's owner and
// root, and only on local file systems.
Writer writer_of(const Descriptor& file);

}  // namespace seda::builtin
