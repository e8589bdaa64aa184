#pragma once

// The text of a checkpoint. Users store these, so every later release must read each version.
// docs/reading-files.md has the format.

#include <optional>
#include <string>
#include <vector>

#include "bookmark.hpp"
#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

struct SavedBookmarks {
  std::vector<Bookmark> bookmarks;
  // Version 1 does not list the rotated files that lay beside its logs. Its own time, in
  // nanoseconds since 1970, tells those from the ones that have come since.
  std::optional<std::uint64_t> rotations_unknown_since{};
};

std::string encode_checkpoint(const std::vector<Bookmark>& bookmarks);

// Throws std::runtime_error, naming the file, if it is damaged or of a later version. It stops at
// the first line that is wrong.
SavedBookmarks decode_checkpoint(Descriptor file);

}  // namespace seda::builtin
