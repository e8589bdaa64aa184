#pragma once

#include <stdexcept>
#include <stop_token>
#include <string>

#include "tracked_file.hpp"

namespace seda::builtin {

// A path no longer leads to the file that was seen there a moment ago.
struct FileMoved : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file that one survey has found on disk.
struct FoundFile {
  // Throws FileMoved, or what Content throws.
  [[nodiscard]] Content open(const std::stop_token& stop) const;

  // Notes that this file, opened as `content`, is where the text is now.
  void assign(TrackedFile& file, Content& content);

  // Whether this file's name shows it to come from the same log as the text at `location`.
  [[nodiscard]] bool is_related_to(const Location& location) const;

  std::string path;
  FileStatus status;
  bool is_match = false;  // The patterns of the `read` match it. Otherwise it is a neighbour.
  TrackedFile* owner = nullptr;  // The known text that it holds.
};

// Where `path` leads if it is a link, and else `path`.
std::string target_of(const std::string& path);

}  // namespace seda::builtin
