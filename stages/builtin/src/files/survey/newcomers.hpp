#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "files/read_context.hpp"
#include "rotations.hpp"
#include "sightings.hpp"
#include "survey.hpp"

namespace seda::builtin {

// Decides what to make of the files in which one survey has found no known text: each is an input,
// a copy of a known file, or an older rotation that nobody has asked for. Not thread-safe.
//
// A wrong input repeats lines and a wrong copy loses them. So in any doubt the file is put off, and
// a later survey meets it as a newcomer again.
class Newcomers {
 public:
  Newcomers(const ReadContext& context, Sightings& sightings, const Rotations& rotations,
            const std::vector<TrackedPtr>& known, SurveyResult& result)
      : context_{context},
        sightings_{sightings},
        rotations_{rotations},
        known_{known},
        result_{result} {}

  // Returns them in the order in which to read them.
  std::vector<TrackedPtr> adopt(const ChangeFlag& changed);

 private:
  enum class Likeness : std::uint8_t { distinct, copy, undecided };

  struct Newcomer {
    Sighting* sighting;
    std::optional<Rotation> rotation;
    TrackedPtr file{};  // Null if it is put off, or cannot be read.
  };

  std::vector<Newcomer> gather();
  void adopt(Newcomer& newcomer, const ChangeFlag& changed);
  [[nodiscard]] Bookmark bookmark_by_name(const Newcomer& newcomer) const;
  std::optional<Bookmark> judge(const Newcomer& newcomer, Content& content);
  std::optional<Bookmark> as_copy(Bookmark bookmark, Content& content, const TrackedFile& original);
  bool awaits_truncation(const Newcomer& newcomer, const Content& content);
  [[nodiscard]] bool has_moving_kin(const Newcomer& newcomer) const;
  std::vector<const TrackedFile*> possible_originals(const Newcomer& newcomer);
  [[nodiscard]] Likeness compare(const Content& content, const TrackedFile& original) const;
  void put_in_order(std::vector<TrackedPtr>& adopted) const;

  const ReadContext& context_;
  Sightings& sightings_;
  const Rotations& rotations_;
  const std::vector<TrackedPtr>& known_;
  SurveyResult& result_;

  std::unordered_map<std::string, std::vector<const TrackedFile*>> known_by_log_;
  std::unordered_set<const TrackedFile*> adopted_;
  std::unordered_set<std::string> put_off_;  // Their paths.
};

}  // namespace seda::builtin
