#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "read_context.hpp"
#include "sightings.hpp"
#include "survey.hpp"

namespace seda::builtin {

// Decides what to make of the files in which one survey has found no known text: each is an input,
// a copy of a known file, or an older rotation that nobody has asked for. Not thread-safe.
class Newcomers {
 public:
  // See SavedBookmarks for `rotations_unknown_since`.
  Newcomers(const ReadContext& context, Sightings& sightings, const std::vector<TrackedPtr>& known,
            std::optional<std::uint64_t> rotations_unknown_since);

  // The log, known or matched, that the file is a rotation of.
  [[nodiscard]] std::optional<std::string> rotated_from(const std::string& path) const;

  // Returns them in the order in which to read them. One that a later survey must decide is left
  // out.
  std::vector<TrackedPtr> adopt(const ChangeFlag& changed, SurveyResult& result);

 private:
  enum class Likeness : std::uint8_t { distinct, copy, undecided };

  void index_known_files();
  TrackedPtr adopt(Sighting& sighting, const ChangeFlag& changed);
  std::optional<Bookmark> judge(const Sighting& sighting, Content& content);
  [[nodiscard]] bool is_new_rotation(const Sighting& sighting, const std::string& log) const;
  [[nodiscard]] bool has_moving_kin(const Sighting& sighting) const;
  std::vector<const TrackedFile*> possible_originals(const Sighting& sighting);
  [[nodiscard]] Likeness compare(const Content& content, const TrackedFile& original) const;
  void put_in_order(std::vector<TrackedPtr>& adopted) const;

  const ReadContext& context_;
  Sightings& sightings_;
  const std::vector<TrackedPtr>& known_;
  const std::optional<std::uint64_t> rotations_unknown_since_;

  std::unordered_set<std::string> logs_;           // Each that has been read before this survey.
  std::unordered_set<std::string> logs_by_infix_;  // Those that rotate to names like "app.1.log".
  std::unordered_map<std::string, std::vector<const TrackedFile*>> by_log_;
  std::unordered_set<const TrackedFile*> adopted_;
};

}  // namespace seda::builtin
