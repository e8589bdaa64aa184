#pragma once

// What the kernel says about a file.

#include <cstdint>
#include <expected>
#include <string>

#include "seda/builtin/descriptor.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// Stays with a file when it is renamed, and through a reboot. It is only a hint, since a file can
// be rewritten: the content decides.
struct FileId {
  // An inode is soon given to another file, which has another birth time.
  [[nodiscard]] bool agrees_with(FileId other) const {
    return inode == other.inode && (born == other.born || born == 0 || other.born == 0);
  }
  friend auto operator<=>(const FileId&, const FileId&) = default;

  std::uint64_t inode = 0;
  std::uint64_t born = 0;  // Nanoseconds since 1970, or 0 if that is not known.
};

struct FileStatus {
  // How long ago it was written. It is never negative, even if the clock has been set back.
  [[nodiscard]] Duration age() const;
  // The same for when it was made, or written if that is not known.
  [[nodiscard]] Duration time_since_birth() const;
  friend bool operator==(const FileStatus&, const FileStatus&) = default;

  std::uint64_t device = 0;
  FileId id{};
  std::uint64_t size = 0;
  std::uint64_t modified = 0;  // Nanoseconds since 1970.
  std::uint32_t links = 0;
  bool is_regular = false;
  bool has_blocks = false;  // Not so for a file that is empty, or that the kernel makes up.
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
