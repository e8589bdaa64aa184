#include "newcomers.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "rotated_name.hpp"

namespace seda::builtin {
namespace {

// A copy that is made for a rotation is followed by the truncation within this time.
constexpr Duration longest_rotation = std::chrono::seconds{2};

// Whether it has been renamed, removed or truncated since the survey began, or was missed just now.
bool is_moving(const TrackedFile& file) {
  if (file.misses > 0 || file.is_only_held || !file.status) {
    return file.misses > 0 && !file.is_gone();
  }
  const auto now = status_of(file.location.path);
  return !now || now->id != file.status->id || now->size < file.status->size;
}

}  // namespace

Newcomers::Newcomers(const ReadContext& context, Sightings& sightings,
                     const std::vector<TrackedPtr>& known,
                     std::optional<std::uint64_t> rotations_unknown_since)
    : context_{context},
      sightings_{sightings},
      known_{known},
      rotations_unknown_since_{rotations_unknown_since} {
  for (const TrackedPtr& file : known_) {
    if (file->is_input() && file->is_wanted) {
      logs_.insert(file->location.log_path);
    }
  }
}

std::optional<std::string> Newcomers::rotated_from(const std::string& path) const {
  if (!context_.continues()) {
    return std::nullopt;
  }
  for (const auto& log : {log_by_suffix(path), log_by_infix(path)}) {
    if (log && logs_.contains(*log)) {
      return log;
    }
    if (const Sighting* const live = log ? sightings_.look(*log) : nullptr;
        live != nullptr && live->is_match) {
      return log;
    }
  }
  return std::nullopt;
}

std::vector<TrackedPtr> Newcomers::adopt(const ChangeFlag& changed, SurveyResult& result) {
  std::vector<Sighting*> unowned = sightings_.unowned();
  std::erase_if(unowned, [&](const Sighting* sighting) {
    return !sighting->is_match && !rotated_from(sighting->path);
  });
  if (unowned.empty()) {
    return {};
  }
  index_known_files();
  // A compressed file is judged after the file that it may be a copy of, but keeps its place.
  std::vector<TrackedPtr> adopted(unowned.size());
  for (const bool compressed : {false, true}) {
    for (auto&& [sighting, file] : std::views::zip(unowned, adopted)) {
      if ((without_compression(sighting->path) != sighting->path) != compressed ||
          context_.stop.stop_requested()) {
        continue;
      }
      try {
        file = adopt(*sighting, changed);
        result.is_settled = result.is_settled && file;
      } catch (const std::runtime_error& error) {
        if (sighting->is_match || logs_.contains(log_by_suffix(sighting->path).value_or(""))) {
          result.note(error);
        }
      }
    }
  }
  std::erase(adopted, nullptr);
  put_in_order(adopted);
  return adopted;
}

void Newcomers::index_known_files() {
  for (const TrackedPtr& file : known_) {
    const Location& location = file->location;
    by_log_[location.log_path].push_back(file.get());
    if (file->is_input() && log_by_infix(location.path) == location.log_path) {
      logs_by_infix_.insert(location.log_path);
    }
  }
}

TrackedPtr Newcomers::adopt(Sighting& sighting, const ChangeFlag& changed) {
  TrackedPtr file;
  if (!context_.continues() && !(sighting.status.is_regular && sighting.status.has_blocks)) {
    file = std::make_shared<TrackedFile>(Bookmark{{sighting.path, sighting.path}}, changed);
    file->is_stream = file->has_changed = true;
    sighting.owner = file.get();
  } else if (!sighting.status.is_regular) {
    throw std::runtime_error{std::format(
        "'{}' is not a regular file, so it can be neither followed nor resumed", sighting.path)};
  } else {
    Content content = sighting.open(context_.stop);
    std::optional<Bookmark> bookmark = judge(sighting, content);
    if (!bookmark || has_moving_kin(sighting) || context_.stop.stop_requested()) {
      return nullptr;
    }
    file = std::make_shared<TrackedFile>(std::move(*bookmark), changed);
    sighting.assign(*file, content);
  }
  adopted_.insert(file.get());
  return file;
}

// Nothing if it is too soon to tell.
std::optional<Bookmark> Newcomers::judge(const Sighting& sighting, Content& content) {
  const std::optional<std::string> log = rotated_from(sighting.path);
  const bool by_suffix = log && log == log_by_suffix(sighting.path);
  Bookmark bookmark{.location = {.path = sighting.path, .log_path = target_of(sighting.path)}};
  if (bookmark.location.log_path != sighting.path) {
    bookmark.location.link = sighting.path;
  } else if (by_suffix || (log && !sighting.is_match)) {
    bookmark.location.log_path = *log;
  }
  if (!sighting.is_match && !(log && is_new_rotation(sighting, *log))) {
    bookmark.role = Role::older;
  }

  for (const TrackedFile* original : possible_originals(sighting)) {
    const Likeness likeness = compare(content, *original);
    if (likeness == Likeness::undecided) {
      return std::nullopt;
    }
    if (likeness == Likeness::copy && (original->role != Role::older || !sighting.is_match)) {
      bookmark.role = original->role == Role::older ? Role::older : Role::copy;
      bookmark.done.mark = content.skip_to_end();
      return bookmark;
    }
  }
  // A name like "app.1.log" is too weak a sign of a copy, so a likeness only puts the decision off.
  if (const Sighting* const live = log && !by_suffix ? sightings_.look(*log) : nullptr;
      live != nullptr && live->owner != nullptr && context_.options.follow &&
      sighting.status.age() < longest_rotation &&
      compare(content, *live->owner) != Likeness::distinct) {
    return std::nullopt;
  }
  if (bookmark.role == Role::older && !content.is_compressed()) {
    bookmark.done.mark = content.skip_to_end();
  }
  return bookmark;
}

// Whether it has lines that were written to the log since that was first read.
bool Newcomers::is_new_rotation(const Sighting& sighting, const std::string& log) const {
  if (rotations_unknown_since_ && sighting.status.modified <= *rotations_unknown_since_) {
    return false;
  }
  return (log_by_suffix(sighting.path) == log ? logs_ : logs_by_infix_).contains(log);
}

// In the middle of a rotation, what looks new may be a known text that has just got there.
bool Newcomers::has_moving_kin(const Sighting& sighting) const {
  std::vector<std::string> logs = names_before(sighting.path);
  logs.push_back(log_by_infix(sighting.path).value_or(""));
  return std::ranges::any_of(logs, [this](const std::string& log) {
    const auto kin = by_log_.find(log);
    return kin != by_log_.end() && std::ranges::any_of(kin->second, [](const TrackedFile* file) {
             return is_moving(*file);
           });
  });
}

// The files that it could be a copy of, by its name. Two files that are met in the same survey are
// two texts even if they are equal, unless one is the other compressed.
std::vector<const TrackedFile*> Newcomers::possible_originals(const Sighting& sighting) {
  std::vector<std::string> paths = names_before(sighting.path);
  for (const std::string_view ending : compressed_endings) {
    paths.push_back(sighting.path + std::string{ending});
  }
  std::vector<const TrackedFile*> originals;
  for (const std::string& path : paths) {
    const Sighting* const original = by_log_.empty() && path != without_compression(sighting.path)
                                         ? nullptr
                                         : sightings_.look(path);
    if (original != nullptr && original->owner != nullptr && !original->owner->is_stream &&
        (!adopted_.contains(original->owner) ||
         (context_.continues() && path == without_compression(sighting.path)))) {
      originals.push_back(original->owner);
    }
    if (const auto kin = by_log_.find(path); kin != by_log_.end()) {
      std::ranges::copy_if(kin->second, std::back_inserter(originals), &TrackedFile::is_only_held);
    }
  }
  return originals;
}

Newcomers::Likeness Newcomers::compare(const Content& content, const TrackedFile& original) const
    try {
  Content text{original.open(), Content::Access::file, context_.stop};
  if (text.head().starts_with(content.head())) {
    if (content.is_compressed() && writer_of(content.file()) == Writer::some) {
      return Likeness::undecided;
    }
    if (text.reaches(content.reopen().skip_to_end())) {
      return Likeness::copy;
    }
  }
  // If the original has been truncated meanwhile, this may be the copy that takes its place.
  Content again = text.reopen();
  return original.is_all_in(again) ? Likeness::distinct : Likeness::undecided;
} catch (const std::runtime_error&) {
  return Likeness::undecided;  // The one is being compressed, or the other has just gone.
}

// New files come last. But the rotations of a known log come before the file that has its name, the
// oldest first.
void Newcomers::put_in_order(std::vector<TrackedPtr>& adopted) const {
  const auto rest = std::ranges::stable_partition(adopted, [&](const TrackedPtr& file) {
    const Location& location = file->location;
    return location.path != location.log_path && location.link.empty() &&
           logs_.contains(location.log_path);
  });
  const std::ranges::subrange rotations{adopted.begin(), rest.begin()};
  std::ranges::stable_sort(rotations, {}, [](const TrackedPtr& file) {
    return file->status.value_or(FileStatus{}).modified;
  });
  std::uint64_t order = 0;
  for (const TrackedPtr& file : known_) {
    order = std::max(order, file->order);
  }
  std::unordered_set<std::string> rotated;
  for (const TrackedPtr& file : rotations) {
    file->order = ++order;
    rotated.insert(file->location.log_path);
  }
  for (const TrackedPtr& file : known_) {
    file->order = rotated.contains(file->location.path) ? ++order : file->order;
  }
  for (const TrackedPtr& file : rest) {
    file->order = ++order;
  }
}

}  // namespace seda::builtin
