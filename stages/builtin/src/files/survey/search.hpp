#pragma once

#include <vector>

#include "files/read_context.hpp"
#include "recognise.hpp"
#include "sightings.hpp"
#include "survey.hpp"

namespace seda::builtin {

// Looks for known texts among the sightings of one survey. Not thread-safe.
//
// Each call takes the texts that it finds out of `sought`, and makes them the owners of their
// sightings. The content is always checked, unless the file has not changed since the last survey.
class Search {
 public:
  using Sought = std::vector<TrackedFile*>;

  Search(const ReadContext& context, Sightings& sightings, SurveyResult& result)
      : context_{context}, sightings_{sightings}, result_{result} {}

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
  bool claim_by_id(Sighting& sighting, TrackedFile& file);
  bool stays_held(TrackedFile& file);
  void recognise(Sought& sought, Recogniser::Evidence evidence);
  void announce(const Sighting& sighting, const TrackedFile& file) const;

  const ReadContext& context_;
  Sightings& sightings_;
  SurveyResult& result_;
};

}  // namespace seda::builtin
