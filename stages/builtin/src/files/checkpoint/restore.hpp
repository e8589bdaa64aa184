#pragma once

#include <string>
#include <vector>

#include "checkpoint_format.hpp"
#include "files/survey/tracked_file.hpp"

namespace seda::builtin {

// The files of a checkpoint, as a run with these paths starts with them.
std::vector<TrackedPtr> restore_files(SavedBookmarks saved,
                                      const std::vector<std::string>& patterns,
                                      const ChangeFlag& changed);

}  // namespace seda::builtin
