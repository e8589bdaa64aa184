#pragma once

#include <vector>

#include "files/read_context.hpp"
#include "found_files.hpp"
#include "recognise.hpp"
#include "survey.hpp"

namespace seda::builtin {

// Looks for known texts among the files that one survey has found. Not thread-safe.
//
// Each call removes the texts that it finds from `sought`, and makes each the owner of its found
// file. The content is always checked, unless the file has not changed since the last survey.
class Search {
 public:
  using Sought = std::vector<TrackedFile*>;

  Search(const ReadContext& context, FoundFiles& found_files, SurveyResult& result)
      : context_{context}, found_files_{found_files}, result_{result} {}

  // For texts that are where they were.
  void in_place(Sought& sought);

  // For texts whose files have been renamed.
  void by_id(Sought& sought);

  // For texts whose files have been deleted, but are held open and may have more to give.
  void among_deleted(Sought& sought);

  // For texts that have been copied or compressed.
  void by_content(Sought& sought);

 private:
  bool is_in_place(TrackedFile& file);
  bool claim_by_id(FoundFile& found_file, TrackedFile& file);
  bool stays_held(TrackedFile& file);
  void recognise(Sought& sought, Recogniser::Evidence evidence);
  void announce(const FoundFile& found_file, const TrackedFile& file) const;

  const ReadContext& context_;
  FoundFiles& found_files_;
  SurveyResult& result_;
};

}  // namespace seda::builtin
