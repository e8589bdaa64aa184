#pragma once

#include <map>
#include <optional>
#include <string>

#include "files/read_context.hpp"
#include "found_files.hpp"

namespace seda::builtin {

// Decides whether the texts that one survey has not found have gone. Not thread-safe.
//
// A survey can overlook a file that is being renamed. So a text has gone only when a second survey
// has missed it, and no name in its folder has changed since the first. In a folder that keeps
// changing, it takes TrackedFile::misses_until_gone surveys.
class Absences {
 public:
  Absences(const ReadContext& context, FoundFiles& found_files)
      : context_{context}, found_files_{found_files} {}

  // Counts a miss for a text that has not yet gone.
  void miss(TrackedFile& file);

 private:
  void give_up(TrackedFile& file);
  void report_replaced(const TrackedFile& file);
  std::optional<std::string> unreadable_rotation_of(const std::string& log);

  const ReadContext& context_;
  FoundFiles& found_files_;
  std::optional<std::map<std::string, std::string>> unreadable_rotations_;  // By their logs.
};

}  // namespace seda::builtin
