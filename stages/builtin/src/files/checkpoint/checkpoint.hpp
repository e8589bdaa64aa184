#pragma once

#include <string>
#include <vector>

#include "checkpoint_format.hpp"

namespace seda::builtin {

// The file in which a `read` keeps its bookmarks, held against every other run for as long as this
// lives. Not thread-safe.
class Checkpoint {
 public:
  // It is written as a draft, which then takes its place. So the lock needs a file of its own.
  static std::string draft_of(const std::string& path) { return path + ".new"; }
  static std::string lock_of(const std::string& path) { return path + ".lock"; }

  // Throws what the other three would throw now. Touches nothing.
  static void check(const std::string& path);

  // Throws std::runtime_error if another run has it.
  explicit Checkpoint(std::string path);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  // None if there is no such file. Throws as decode_checkpoint does.
  [[nodiscard]] SavedBookmarks load() const;

  // Replaces the file as a whole, or throws std::system_error.
  void save(const std::vector<Bookmark>& bookmarks) const;

 private:
  std::string path_;
  Descriptor lock_;
};

}  // namespace seda::builtin
