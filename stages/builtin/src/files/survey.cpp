#include "survey.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <system_error>
#include <unordered_set>

#include "folder.hpp"
#include "newcomers.hpp"
#include "recognise.hpp"
#include "rotated_name.hpp"
#include "sightings.hpp"

namespace seda::builtin {
namespace {

// Where the kernel does not tell, a deleted file is taken to have no writer after so long.
constexpr Duration patience_with_deleted = std::chrono::minutes{1};

class Survey {
 public:
  Survey(const ReadContext& context, std::vector<TrackedPtr>& files, ChangeFlag changed,
         std::optional<std::uint64_t> rotations_unknown_since)
      : context_{context},
        files_{files},
        changed_{std::move(changed)},
        sightings_{context.options.paths, !context.continues()},
        newcomers_{context, sightings_, files, rotations_unknown_since} {}

  SurveyResult run() && {
    std::vector<TrackedFile*> inputs;
    std::vector<TrackedFile*> others;
    for (const TrackedPtr& file : files_) {
      // A copy waits, since it may now be the only place of its original's text.
      if (file->role == Role::copy || !claim_in_place(*file)) {
        (file->is_input() ? inputs : others).push_back(file.get());
      }
    }
    if (std::ranges::all_of(inputs, &TrackedFile::is_gone)) {
      claim_each_in_place(others);
    }
    look_around(inputs);
    find(inputs);
    claim_each_in_place(others);
    find(others);
    // After a stop, a compressed file seems to end early, so what was not found proves nothing.
    if (!context_.stop.stop_requested()) {
      std::ranges::for_each(inputs, [this](TrackedFile* file) { miss(*file); });
      std::ranges::for_each(others, [this](TrackedFile* file) { miss(*file); });
      std::erase_if(files_,
                    [this](const TrackedPtr& file) { return outdated_.contains(file.get()); });
      files_.append_range(newcomers_.adopt(changed_, result_));
    }
    result_.unreadable.merge(sightings_.problems);
    result_.folders = std::move(sightings_.folders);
    result_.is_complete = sightings_.has_matches() && result_.unreadable.empty();
    return std::move(result_);
  }

 private:
  // For a file that has the text's id. One that cannot be opened keeps the benefit of the doubt.
  bool claim_by_id(Sighting& sighting, TrackedFile& file) {
    const bool is_now_asked_for = file.role == Role::older && sighting.is_match;
    const std::uint64_t stored =
        file.location.packed ? file.location.packed->bytes : file.location.size.value_or(0);
    if (sighting.owner != nullptr || !sighting.status.id.agrees_with(file.location.id) ||
        is_now_asked_for || (file.role == Role::copy && sighting.status.size != stored)) {
      return false;
    }
    if (file.status == sighting.status && file.location.path == sighting.path && file.misses == 0) {
      sighting.owner = &file;
      return true;
    }
    try {
      if (Content content = sighting.open(context_.stop); file.is_all_in(content)) {
        sighting.assign(file, content);
      }
    } catch (const FileMoved&) {
      return false;
    } catch (const std::runtime_error& error) {
      if (file.is_input()) {
        result_.note(error);
      }
      sighting.owner = &file;
    }
    return sighting.owner != nullptr;
  }

  bool claim_in_place(TrackedFile& file) {
    if (!file.is_wanted || file.location.path.empty()) {
      return false;
    }
    Sighting* const sighting = sightings_.look(file.location.path);
    if (file.is_stream && sighting != nullptr) {
      sighting->owner = &file;
    }
    return file.is_stream || sightings_.is_hidden(file.location.path) ||
           (sighting != nullptr && file.misses == 0 && claim_by_id(*sighting, file));
  }

  void claim_each_in_place(std::vector<TrackedFile*>& files) {
    std::erase_if(files, [this](TrackedFile* file) { return claim_in_place(*file); });
  }

  // Looks at the rotations of every log, and at all the neighbours of a text that has moved.
  void look_around(const std::vector<TrackedFile*>& sought) {
    std::map<std::string, bool> folders;  // True for all its files.
    for (const TrackedPtr& file : files_) {
      if (file->is_input() && file->is_wanted && context_.continues()) {
        folders.try_emplace(std::string{folder_of(file->location.log_path)});
      }
    }
    for (const Sighting* sighting :
         context_.continues() ? sightings_.unowned() : std::vector<Sighting*>{}) {
      folders.try_emplace(std::string{folder_of(target_of(sighting->path))});
    }
    for (TrackedFile* file : sought) {
      if (!file->is_gone()) {
        folders[std::string{folder_of(file->location.path)}] = true;
        folders[std::string{folder_of(file->location.log_path)}] = true;
      }
    }
    for (const auto& [folder, all_files] : folders) {
      for (const std::string& path : sightings_.unseen_in(folder)) {
        if (all_files || newcomers_.rotated_from(path)) {
          sightings_.look(path);
        }
      }
    }
    for (TrackedFile* file : sought) {
      look_through_descriptor(*file);
      look_one_folder_down(*file);
    }
  }

  // For a log that is rotated into a folder of old ones.
  void look_one_folder_down(const TrackedFile& file) {
    const std::string& log = file.location.log_path;
    if (file.is_gone() || file.location.path != log || sightings_.look(log) == nullptr) {
      return;
    }
    const std::string folder{folder_of(log)};
    for (const FolderEntry& inner : list_folder(folder).value_or(std::vector<FolderEntry>{})) {
      for (const std::string& path : inner.is_folder
                                         ? sightings_.unseen_in(folder + inner.name + '/')
                                         : std::vector<std::string>{}) {
        if (log_by_suffix(name_in_folder(path)) == name_in_folder(log)) {
          sightings_.look(path);
        }
      }
    }
  }

  // A file that is held can be found in any folder, and can be read on after it has been deleted.
  void look_through_descriptor(TrackedFile& file) try {
    file.is_only_held = false;
    if (!file.held) {
      return;
    }
    Content content{file.held, Content::Access::file, context_.stop};
    const FileStatus& status = content.status();
    if (status.links > 0) {
      sightings_.look(target_of(path_through_proc(*file.held)));
    } else if (file.is_all_in(content)) {
      if (file.status != status) {
        file.found_in(content);
      }
      const Writer writer = writer_of(*file.held);
      file.is_only_held =
          (file.has_unread() && !file.is_refused) || file.is_being_read || writer == Writer::some ||
          (writer == Writer::unknown && !file.was_closed && status.age() < patience_with_deleted);
    }
  } catch (const std::runtime_error& error) {
    result_.note(error);
  }

  // Takes those that it finds out of `sought`.
  void find(std::vector<TrackedFile*>& sought) {
    if (sought.empty()) {
      return;
    }
    std::unordered_set<const TrackedFile*> found;
    const auto was_found = [&](const TrackedFile* file) { return found.contains(file); };
    std::multimap<std::uint64_t, Sighting*> by_inode;
    for (Sighting* sighting : sightings_.unowned()) {
      by_inode.emplace(sighting->status.id.inode, sighting);
    }
    for (TrackedFile* file : sought) {
      const auto [first, last] = by_inode.equal_range(file->location.id.inode);
      for (const auto& [inode, sighting] : std::ranges::subrange{first, last}) {
        if (!was_found(file) && may_claim_by_id(*sighting, *file) &&
            claim_by_id(*sighting, *file)) {
          found.insert(file);
        }
      }
    }
    std::erase_if(sought, was_found);

    // A rotation has the first call on a text. What begins in the same way under the log's own name
    // is then new.
    std::vector<Sighting*> unowned =
        sought.empty() ? std::vector<Sighting*>{} : sightings_.unowned();
    std::ranges::stable_partition(unowned, [](const Sighting* sighting) {
      return log_by_suffix(sighting->path).has_value();
    });
    Recogniser recogniser{sought, sightings_, context_.stop};
    for (Sighting* sighting : unowned) {
      try {
        auto match = sighting->status.is_regular ? recogniser.recognise(*sighting) : std::nullopt;
        if (match && (match->file->role != Role::older || !sighting->is_match)) {
          announce(*sighting, *match->file);
          sighting->assign(*match->file, match->content);
          found.insert(match->file);
        }
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
        // If it is to be read, the problem is met again and told when it is added as a newcomer.
      }
    }
    std::erase_if(sought, was_found);
  }

  // Only its content ties the two, so the user hears of it.
  void announce(const Sighting& sighting, const TrackedFile& file) const {
    const Location& location = file.location;
    if (sighting.path != location.path && !sighting.is_kin_of(location)) {
      context_.emit.log(std::format("'{}' has the lines of what was '{}', and is read from line {}",
                                    sighting.path, location.log_path,
                                    file.progress->mark().position.line + 1));
    }
  }

  // An empty text is in any file, so an inode alone is not enough for it.
  static bool may_claim_by_id(const Sighting& sighting, const TrackedFile& file) {
    const Location& location = file.location;
    return (sighting.is_match || file.is_wanted) &&
           (file.progress->mark().head.bytes > 0 || location.id.born != 0 ||
            sighting.path == location.path || sighting.is_kin_of(location));
  }

  void miss(TrackedFile& file) {
    if (file.is_only_held || file.is_gone()) {
      return;
    }
    *changed_ = true;
    file.held.reset();
    Location& location = file.location;
    const Sighting* const successor = sightings_.look(location.path);
    // A copy that has grown, or an older file that is now asked for, is judged afresh.
    const bool is_outdated =
        !file.is_input() && successor != nullptr && successor->status.id.agrees_with(location.id);
    file.misses = is_outdated ? TrackedFile::misses_until_gone : file.misses + 1;
    result_.is_settled = result_.is_settled && file.is_gone();
    if (!file.is_gone()) {
      return;
    }
    if (file.is_input() && location.path == location.log_path &&
        (successor != nullptr || !file.status)) {
      report_replaced(file);
    }
    if (successor != nullptr) {  // If the same lines are written there again, they are new.
      location.path.clear();
      location.id = {};
    }
    if (is_outdated) {
      outdated_.insert(&file);
    }
  }

  // For a log that has gone from under its name, and has not turned up under another.
  void report_replaced(const TrackedFile& file) {
    const std::string& log = file.location.log_path;
    const std::uint64_t lines = file.progress->mark().position.line;
    for (const FolderEntry& entry :
         list_folder(std::string{folder_of(log)}).value_or(std::vector<FolderEntry>{})) {
      if (!file.status && is_unreadable_rotation(entry.name, name_in_folder(log))) {
        context_.emit.error(
            std::format("any lines that '{}' had after line {} are unread: it is rotated to files "
                        "such as '{}', and only gzip and zstd are read",
                        log, lines, entry.name));
        return;
      }
    }
    if (lines > 0) {
      context_.emit.log(
          std::format("what was '{}', read up to line {}, has been replaced, truncated or removed",
                      log, lines));
    }
  }

  const ReadContext& context_;
  std::vector<TrackedPtr>& files_;
  const ChangeFlag changed_;
  Sightings sightings_;
  Newcomers newcomers_;
  std::unordered_set<const TrackedFile*> outdated_;  // To be forgotten.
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
