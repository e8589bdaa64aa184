#pragma once

#include <string>
#include <vector>

#include "checkpoint_format.hpp"
#include "files/survey/tracked_file.hpp"

namespace seda::builtin {

// Turns a checkpoint's bookmarks into the tracked files that a run with these patterns starts with.
std::vector<TrackedPtr> restore_files(SavedBookmarks saved,
                                      const std::vector<std::string>& patterns,
                                      const ChangeFlag& changed);

}  // namespace seda::builtin
