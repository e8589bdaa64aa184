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
        sightings_{context.options.paths, !context.continues()} {
    known_.rotations_new_since = rotations_unknown_since;
  }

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
      add_newcomers();
    }
    return finish();
  }

 private:
  Content open(std::shared_ptr<Descriptor> file) const {
    return {std::move(file), Content::Access::file, context_.stop};
  }

  void note_problem(const Sighting& sighting, const std::runtime_error& error) {
    const bool is_system_error = dynamic_cast<const std::system_error*>(&error) != nullptr;
    if (is_system_error && !status_of(sighting.path) && context_.continues()) {
      result_.is_settled = false;  // It has just been renamed.
    } else {
      (is_system_error ? result_.unreadable : result_.not_text).insert(error.what());
    }
  }

  void claim(Sighting& sighting, TrackedFile& file, Content& content) {
    Location& location = file.location;
    if (sighting.is_match && !file.is_wanted) {
      location.log_path = target_of(sighting.path);
      location.link = location.log_path == sighting.path ? "" : sighting.path;
    }
    if (!file.status || file.status->id != sighting.status.id) {
      file.held.reset();
      file.was_closed = false;
    }
    location.path = sighting.path;
    file.found_in(content, sighting.status);
    file.is_wanted = true;
    file.is_only_held = false;
    sighting.owner = &file;
    touched_.insert(&file);
  }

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
      if (Content content = open(open_input(sighting.path));
          file.is_all_in(content, sighting.status)) {
        claim(sighting, file, content);
      }
    } catch (const std::runtime_error& error) {
      if (file.is_input()) {
        note_problem(sighting, error);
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
        known_.logs.insert(file->location.log_path);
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
      sightings_.look_in(folder, [&](const std::string& path) {
        return all_files || newcomers_.rotated_from(path);
      });
    }
    for (TrackedFile* file : sought) {
      look_through_descriptor(*file);
    }
  }

  // A file that is held can be found in any folder, and can be read on after it has been deleted.
  void look_through_descriptor(TrackedFile& file) {
    file.is_only_held = false;
    if (!file.held) {
      return;
    }
    const FileStatus status = status_of(*file.held);
    if (status.links > 0) {
      sightings_.look(target_of(path_through_proc(*file.held)));
    } else if (Content content = open(file.held); file.is_all_in(content, status)) {
      if (file.status != status) {
        file.found_in(content, status);
        touched_.insert(&file);
      }
      const Writer writer = writer_of(*file.held);
      file.is_only_held =
          (file.has_unread() && !file.is_refused) || file.is_being_read || writer == Writer::some ||
          (writer == Writer::unknown && !file.was_closed && status.age() < patience_with_deleted);
    }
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
        const bool is_candidate = sighting->status.is_regular && sighting->status.size > 0;
        auto match = is_candidate ? recogniser.recognise(*sighting) : std::nullopt;
        if (match && !(match->file->role == Role::older && sighting->is_match)) {
          claim(*sighting, *match->file, match->content);
          found.insert(match->file);
        }
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
        // If it is to be read, the problem is met again and told when it is added as a newcomer.
      }
    }
    std::erase_if(sought, was_found);
  }

  // An empty text is in any file, so an inode alone is not enough for it.
  static bool may_claim_by_id(const Sighting& sighting, const TrackedFile& file) {
    const Location& location = file.location;
    return (sighting.is_match || file.is_wanted) &&
           (file.progress->mark().head.bytes > 0 || location.id.born != 0 ||
            sighting.path == location.path || is_kin(sighting, location));
  }

  void miss(TrackedFile& file) {
    if (file.is_only_held) {
      known_.only_held.push_back(&file);
      return;
    }
    if (file.is_gone()) {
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
    const std::uint64_t lines = file.progress->mark().position.line;
    if (file.is_input() && lines > 0 && location.path == location.log_path &&
        (successor != nullptr || !file.status)) {
      context_.emit.log(
          std::format("what was '{}', read up to line {}, has been replaced, truncated or removed",
                      location.path, lines));
    }
    if (successor != nullptr) {  // If the same lines are written there again, they are new.
      location.path.clear();
      location.id = {};
    }
    if (is_outdated) {
      spent_.insert(&file);
    }
  }

  void add_newcomers() {
    for (const TrackedPtr& file : files_) {
      if (file->is_input() && file->location.path != file->location.log_path &&
          log_by_infix(file->location.path) == file->location.log_path) {
        known_.logs_by_infix.insert(file->location.log_path);
      }
    }
    std::vector<Sighting*> unowned = sightings_.unowned();
    std::erase_if(unowned, [&](const Sighting* sighting) {
      return !sighting->is_match &&
             !(context_.continues() && newcomers_.rotated_from(sighting->path));
    });
    // A compressed file is judged after the file that it may be a copy of, but keeps its place.
    std::vector<TrackedPtr> added(unowned.size());
    for (const bool compressed : {false, true}) {
      for (auto&& [sighting, file] : std::views::zip(unowned, added)) {
        if ((without_compression(sighting->path) != sighting->path) == compressed &&
            !context_.stop.stop_requested()) {
          file = add(*sighting);
        }
      }
    }
    std::erase(added, nullptr);
    put_in_order(added);
    files_.append_range(added);
  }

  TrackedPtr add(Sighting& sighting) try {
    TrackedPtr file;
    if (!context_.continues() && !(sighting.status.is_regular && sighting.status.has_blocks)) {
      file = std::make_shared<TrackedFile>(Bookmark{{sighting.path, sighting.path}}, changed_);
      file->is_stream = true;
      sighting.owner = file.get();
      touched_.insert(file.get());
    } else if (!sighting.status.is_regular) {
      throw std::runtime_error{std::format(
          "'{}' is not a regular file, so it can be neither followed nor resumed", sighting.path)};
    } else {
      Content content = open(open_input(sighting.path));
      if (status_of(content.file()).id != sighting.status.id) {
        result_.is_settled = false;
        result_.elusive.insert(sighting.path);
        return nullptr;
      }
      std::optional<Bookmark> bookmark = newcomers_.judge(sighting, content);
      if (!bookmark || context_.stop.stop_requested()) {
        result_.is_settled = false;
        return nullptr;
      }
      file = std::make_shared<TrackedFile>(std::move(*bookmark), changed_);
      claim(sighting, *file, content);
    }
    known_.added.insert(file.get());
    return file;
  } catch (const std::runtime_error& error) {
    if (sighting.is_match || known_.logs.contains(log_by_suffix(sighting.path).value_or(""))) {
      note_problem(sighting, error);
    }
    return nullptr;
  }

  // New files come last. But the rotations of a known log come before the file that has its name,
  // the oldest first.
  void put_in_order(std::vector<TrackedPtr>& added) {
    const auto rest = std::ranges::stable_partition(added, [&](const TrackedPtr& file) {
      const Location& location = file->location;
      return location.path != location.log_path && location.link.empty() &&
             known_.logs.contains(location.log_path);
    });
    const std::ranges::subrange rotations{added.begin(), rest.begin()};
    std::ranges::stable_sort(rotations, {}, [](const TrackedPtr& file) {
      return file->status.value_or(FileStatus{}).modified;
    });
    std::uint64_t order = 0;
    for (const TrackedPtr& file : files_) {
      order = std::max(order, file->order);
    }
    std::unordered_set<std::string> rotated;
    for (const TrackedPtr& file : rotations) {
      file->order = ++order;
      rotated.insert(file->location.log_path);
    }
    for (const TrackedPtr& file : files_) {
      file->order = rotated.contains(file->location.path) ? ++order : file->order;
    }
    for (const TrackedPtr& file : rest) {
      file->order = ++order;
    }
  }

  SurveyResult finish() {
    std::erase_if(files_, [this](const TrackedPtr& file) { return spent_.contains(file.get()); });
    for (const TrackedPtr& file : files_) {
      if (touched_.contains(file.get())) {
        result_.changed.push_back(file);
      }
    }
    result_.unreadable.merge(sightings_.problems);
    result_.folders = std::move(sightings_.folders);
    result_.is_complete = sightings_.has_matches() && result_.unreadable.empty();
    return std::move(result_);
  }

  const ReadContext& context_;
  std::vector<TrackedPtr>& files_;
  const ChangeFlag changed_;
  Sightings sightings_;
  Newcomers::Known known_;
  Newcomers newcomers_{context_, sightings_, known_};
  std::unordered_set<const TrackedFile*> touched_;
  std::unordered_set<const TrackedFile*> spent_;  // To be forgotten.
  SurveyResult result_;
};

}  // namespace

SurveyResult survey_files(const ReadContext& context, std::vector<TrackedPtr>& files,
                          const ChangeFlag& changed,
                          std::optional<std::uint64_t> rotations_unknown_since) {
  return Survey{context, files, changed, rotations_unknown_since}.run();
}

}  // namespace seda::builtin
