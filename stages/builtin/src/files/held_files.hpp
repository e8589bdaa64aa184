#pragma once

#include <cstddef>
#include <list>

#include "files/survey/tracked_file.hpp"

namespace seda::builtin {

// Keeps the most recently written files open, within a share of the process's descriptors, so that
// they can be read to their ends if they are deleted. Not thread-safe.
class HeldFiles {
 public:
  HeldFiles();

  // Does nothing if no held file is idle and can make room, or if the file has just moved.
  void hold(const TrackedPtr& file);

 private:
  bool make_room();

  std::size_t most_;
  std::list<TrackedPtr> files_;  // The least recently changed comes first.
};

}  // namespace seda::builtin
