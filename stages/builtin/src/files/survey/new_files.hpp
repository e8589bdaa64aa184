#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "files/read_context.hpp"
#include "found_files.hpp"
#include "rotations.hpp"
#include "survey.hpp"

namespace seda::builtin {

// Classifies the files in which a survey has found no known text. Each is an input, a copy of a
// known file, or an older rotation that nobody has asked for. Not thread-safe.
//
// Taking a copy for an input repeats lines, and the opposite mistake loses them. So in any doubt
// the decision is put off, and a later survey meets the file as new again.
class NewFiles {
 public:
  NewFiles(const ReadContext& context, FoundFiles& found_files, const Rotations& rotations,
           const std::vector<TrackedPtr>& known, SurveyResult& result)
      : context_{context},
        found_files_{found_files},
        rotations_{rotations},
        known_{known},
        result_{result} {}

  // Returns the files to track from now on. Sets their `order`, and may move known files behind
  // them.
  std::vector<TrackedPtr> adopt(const ChangeFlag& changed);

 private:
  enum class Likeness : std::uint8_t { distinct, copy, undecided };

  struct NewFile {
    FoundFile* found_file;
    std::optional<Rotation> rotation;
    TrackedPtr file{};  // Null if the decision is put off, or the file cannot be read.
  };

  std::vector<NewFile> gather();
  void adopt(NewFile& new_file, const ChangeFlag& changed);
  [[nodiscard]] Bookmark bookmark_by_name(const NewFile& new_file) const;
  std::optional<Bookmark> classify(const NewFile& new_file, Content& content);
  std::optional<Bookmark> as_copy(Bookmark bookmark, Content& content, const TrackedFile& original);
  bool awaits_truncation(const NewFile& new_file, const Content& content);
  [[nodiscard]] bool has_moving_relative(const NewFile& new_file) const;
  std::vector<const TrackedFile*> possible_originals(const NewFile& new_file);
  [[nodiscard]] Likeness compare(const Content& content, const TrackedFile& original) const;
  void put_in_order(std::vector<TrackedPtr>& adopted) const;

  const ReadContext& context_;
  FoundFiles& found_files_;
  const Rotations& rotations_;
  const std::vector<TrackedPtr>& known_;
  SurveyResult& result_;

  std::unordered_map<std::string, std::vector<const TrackedFile*>> known_by_log_;
  std::unordered_set<const TrackedFile*> adopted_;
  std::unordered_set<std::string> put_off_;  // Their paths.
};

}  // namespace seda::builtin
