#include "survey.hpp"

#include <algorithm>
#include <system_error>
#include <unordered_set>

#include "absences.hpp"
#include "found_files.hpp"
#include "neighbours.hpp"
#include "new_files.hpp"
#include "rotations.hpp"
#include "search.hpp"

namespace seda::builtin {
namespace {

class Survey {
 public:
  Survey(const ReadContext& context, std::vector<TrackedPtr>& files, ChangeFlag changed,
         std::optional<std::uint64_t> rotations_unknown_since)
      : context_{context},
        files_{files},
        changed_{std::move(changed)},
        found_files_{context.options.paths, !context.continues()},
        rotations_{found_files_, files, rotations_unknown_since} {}

  SurveyResult run() && {
    const Search::Sought not_found = find_known_texts();
    // After a stop, a compressed file seems to end early, so what was not found proves nothing.
    if (!context_.stop.stop_requested()) {
      note_absences(not_found);
      rotations_.learn_namings(files_);
      files_.append_range(
          NewFiles{context_, found_files_, rotations_, files_, result_}.adopt(changed_));
    }
    result_.unreadable.merge(found_files_.problems);
    result_.folders = std::move(found_files_.folders);
    result_.is_complete = found_files_.has_matches() && result_.unreadable.empty();
    return std::move(result_);
  }

 private:
  // Returns the texts that it does not find.
  Search::Sought find_known_texts() {
    Search::Sought sought;
    Search::Sought copies;
    for (const TrackedPtr& file : files_) {
      (file->role == Role::copy ? copies : sought).push_back(file.get());
    }
    Search search{context_, found_files_, result_};
    search.in_place(sought);
    // While any text is missing, the copies claim no file yet, since a copy may now be the only
    // place where that text is.
    if (std::ranges::all_of(sought, &TrackedFile::is_gone)) {
      search.in_place(copies);
    }
    if (context_.continues()) {
      look_at_rotations(rotations_, found_files_);
    }
    look_around(sought, found_files_);
    search.by_id(sought);
    search.among_deleted(sought);
    search.by_content(sought);

    search.in_place(copies);
    search.by_id(copies);
    search.by_content(copies);
    sought.append_range(copies);
    return sought;
  }

  void note_absences(const Search::Sought& not_found) {
    Absences absences{context_, found_files_};
    std::unordered_set<const TrackedFile*> outdated;
    for (TrackedFile* file : not_found) {
      if (file->is_gone()) {
        continue;
      }
      *changed_ = true;
      if (is_outdated(*file)) {
        outdated.insert(file);
      } else {
        absences.miss(*file);
        result_.is_settled = result_.is_settled && file->is_gone();
      }
    }
    std::erase_if(files_, [&](const TrackedPtr& file) { return outdated.contains(file.get()); });
  }

  // Whether a file that was not to be read is still there, but has changed or is now asked for.
  bool is_outdated(const TrackedFile& file) {
    const FoundFile* const there =
        file.is_input() ? nullptr : found_files_.look(file.location.path);
    return there != nullptr && there->status.id.agrees_with(file.location.id);
  }

  const ReadContext& context_;
  std::vector<TrackedPtr>& files_;
  const ChangeFlag changed_;
  FoundFiles found_files_;
  Rotations rotations_;
  SurveyResult result_;
};

}  // namespace

void SurveyResult::note(const std::runtime_error& error) {
  if (dynamic_cast<const FileMoved*>(&error) != nullptr) {
    is_settled = false;
    moving.insert(error.what());
  } else {
    (dynamic_cast<const std::system_error*>(&error) != nullptr ? unreadable : not_text)
        .insert(error.what());
  }
}

SurveyResult survey_files(const ReadContext& context, std::vector<TrackedPtr>& files,
                          const ChangeFlag& changed,
                          std::optional<std::uint64_t> rotations_unknown_since) {
  return Survey{context, files, changed, rotations_unknown_since}.run();
}

}  // namespace seda::builtin
