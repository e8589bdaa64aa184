#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "found_files.hpp"

namespace seda::builtin {

// A file whose name shows that it was rotated from a log.
struct Rotation {
  enum class Naming : std::uint8_t {
    suffix,   // As "app.log.1".
    infix,    // As "app-2027-01-05.log".
    archive,  // As "old/app.log.1", in a folder that the log has been seen to rotate into.
  };

  std::string log;
  Naming naming;
};

// Tells, for one survey, which files are rotations of which logs. Not thread-safe.
class Rotations {
 public:
  // See SavedBookmarks for `unknown_since`.
  Rotations(FoundFiles& found_files, const std::vector<TrackedPtr>& known,
            std::optional<std::uint64_t> unknown_since);

  // Learns from where the known texts are now.
  void learn_namings(const std::vector<TrackedPtr>& known);

  // Only a log that is known or matched counts.
  [[nodiscard]] std::optional<Rotation> of(const std::string& path) const;

  // Whether the log was an input before this survey.
  [[nodiscard]] bool is_known(const std::string& log) const { return logs_.contains(log); }

  // Whether the file has lines that were written to its log since the log was first read.
  [[nodiscard]] bool is_new(const FoundFile& found_file, const Rotation& rotation) const;

  // Where the rotations of the known logs turn up.
  [[nodiscard]] std::set<std::string> folders() const;

 private:
  struct Archive {
    std::string log;
    // The earliest times among the inputs in the folder.
    std::optional<std::uint64_t> modified{};
    std::optional<std::uint64_t> born{};
  };

  [[nodiscard]] bool is_known_or_matched(const std::string& log) const;

  FoundFiles& found_files_;
  const std::optional<std::uint64_t> unknown_since_;
  std::unordered_set<std::string> logs_;
  std::unordered_set<std::string> logs_with_infix_;
  std::unordered_map<std::string, Archive> archives_;  // By "old/app.log" for "old/app.log.1".
};

}  // namespace seda::builtin
