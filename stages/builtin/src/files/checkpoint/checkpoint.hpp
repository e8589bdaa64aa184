#pragma once

#include <string>
#include <vector>

#include "checkpoint_format.hpp"

namespace seda::builtin {

// The file in which a `read` keeps its bookmarks. It is locked against other runs for as long as
// this object lives. Not thread-safe.
class Checkpoint {
 public:
  // Each save writes a draft and renames it over the checkpoint, so the lock needs a file of its
  // own.
  static std::string draft_of(const std::string& path) { return path + ".new"; }
  static std::string lock_of(const std::string& path) { return path + ".lock"; }

  // Throws what the constructor, load() or save() would throw now. Touches nothing.
  static void check(const std::string& path);

  // Throws std::runtime_error if another run holds the lock.
  explicit Checkpoint(std::string path);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  // Empty if there is no such file. Throws as decode_checkpoint() does.
  [[nodiscard]] SavedBookmarks load() const;

  // Replaces the file as a whole, or throws std::system_error.
  void save(const std::vector<Bookmark>& bookmarks) const;

 private:
  std::string path_;
  Descriptor lock_;
};

}  // namespace seda::builtin
