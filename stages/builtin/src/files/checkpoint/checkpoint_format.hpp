#pragma once

// The format of a checkpoint, which docs/reading-files.md describes. Users store checkpoints, so
// every later release must read each version.

#include <optional>
#include <string>
#include <vector>

#include "bookmark.hpp"
#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

struct SavedBookmarks {
  std::vector<Bookmark> bookmarks;
  // Set only for version 1, which does not list the rotated files that lay beside its logs. This is
  // the checkpoint's modification time, in nanoseconds since 1970, which tells those files from
  // later ones.
  std::optional<std::uint64_t> rotations_unknown_since{};
};

std::string encode_checkpoint(const std::vector<Bookmark>& bookmarks);

// Throws std::runtime_error, naming the file, if it is damaged or of a later version. It stops at
// the first line that is wrong.
SavedBookmarks decode_checkpoint(Descriptor file);

}  // namespace seda::builtin
