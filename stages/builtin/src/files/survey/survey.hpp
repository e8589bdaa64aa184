#pragma once

// A survey matches the texts that a `read` knows with the files that are on disk now. A text is the
// content of one file, as it is known across renames: see bookmark.hpp.
//
// A file is known by its content. So one rule serves a rename, a copy and truncation, a compression
// and a replacement: a text that is no longer in its file is looked for in the files that hold no
// known text, and the files that then remain are new. The steps:
//
// 1. FoundFiles lists the matches, and neighbours.hpp adds the files that rotations may have made.
// 2. Search finds the known texts among them.
// 3. Absences decides whether those that were not found have gone.
// 4. NewFiles decides what the remaining files are.
//
// Files move while this goes on. A text that is found is found for certain, since its content has
// been checked. Steps 3 and 4 conclude from what was not found, so each first makes sure that no
// rotation has come in between.

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "files/read_context.hpp"
#include "tracked_file.hpp"

namespace seda::builtin {

struct SurveyResult {
  // Adds the error's message to `unreadable`, `not_text` or `moving`.
  void note(const std::runtime_error& error);

  std::set<std::string> unreadable;  // System errors, which may be transient.
  std::set<std::string> not_text;
  std::set<std::string> moving;    // These matter only if they outlast a few surveys.
  std::set<std::string> folders;   // Where a change could matter.
  bool is_complete = false;        // There were matches, and no system error hid a file.
  bool is_settled = true;          // False if another survey is needed to decide something.
  bool awaits_truncation = false;  // A log has just been copied. The wait is 2 s at most.
  bool awaits_reading = false;     // A copy can be classified once its log has been read from.
};

// Updates `files`, and adds to them. See SavedBookmarks for `rotations_unknown_since`.
SurveyResult survey_files(const ReadContext& context, std::vector<TrackedPtr>& files,
                          const ChangeFlag& changed,
                          std::optional<std::uint64_t> rotations_unknown_since);

}  // namespace seda::builtin
