#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "read_context.hpp"
#include "sightings.hpp"

namespace seda::builtin {

// Decides what to make of the files that hold no known text. Not thread-safe.
class Newcomers {
 public:
  struct Known {
    std::unordered_set<std::string> logs;           // Each that has been read before this survey.
    std::unordered_set<std::string> logs_by_infix;  // Those that rotate to names like "app.1.log".
    std::vector<TrackedFile*> only_held;
    std::unordered_set<const TrackedFile*> added;  // By this survey.
    // A rotated file that was written later than this is new, even beside a log that is not known.
    std::optional<std::uint64_t> rotations_new_since;
  };

  Newcomers(const ReadContext& context, Sightings& sightings, const Known& known)
      : context_{context}, sightings_{sightings}, known_{known} {}

  // The log, known or matched, that the file is a rotation of.
  [[nodiscard]] std::optional<std::string> rotated_from(const std::string& path) const;

  // A bookmark for a file that is a match or a rotation, or nothing if a later survey must decide.
  // Throws std::runtime_error if the file cannot be read.
  std::optional<Bookmark> judge(const Sighting& sighting, Content& content);

 private:
  enum class Likeness : std::uint8_t { distinct, copy, undecided };

  [[nodiscard]] bool is_new_rotation(const Sighting& sighting, const std::string& log) const;
  std::vector<const TrackedFile*> possible_originals(const Sighting& sighting);
  Likeness compare(const Content& content, const TrackedFile& original) const;

  const ReadContext& context_;
  Sightings& sightings_;
  const Known& known_;
};

}  // namespace seda::builtin
