#include "new_files.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// A copy that is made for a rotation is followed by the truncation within this time.
constexpr Duration longest_rotation = std::chrono::seconds{2};

// Whether the file has been renamed, removed or truncated since the survey began, or has been
// missed but is not yet gone.
bool is_moving(const TrackedFile& file) {
  if (file.misses > 0 || file.is_only_held || !file.status) {
    return file.misses > 0 && !file.is_gone();
  }
  const auto now = status_of(file.location.path);
  return !now || now->id != file.status->id || now->size < file.status->size;
}

// The names of the logs and files that the file at `path` may have come from.
std::vector<std::string> earlier_names(const std::string& path,
                                       const std::optional<Rotation>& rotation) {
  std::vector<std::string> names = names_before(path);
  if (rotation && rotation->naming == Rotation::Naming::archive) {
    names.push_back(rotation->log);
  }
  return names;
}

}  // namespace

std::vector<TrackedPtr> NewFiles::adopt(const ChangeFlag& changed) {
  std::vector<NewFile> new_files = gather();
  if (new_files.empty()) {
    return {};
  }
  for (const TrackedPtr& file : known_) {
    known_by_log_[file->location.log_path].push_back(file.get());
  }
  // Each file is classified after the files that it may be a copy of.
  const auto round_of = [](const NewFile& new_file) {
    return has_compressed_name(new_file.found_file->path) ? 2 : int{new_file.rotation.has_value()};
  };
  for (const int round : {0, 1, 2}) {
    for (NewFile& new_file : new_files) {
      if (round_of(new_file) == round && !context_.stop.stop_requested()) {
        adopt(new_file, changed);
      }
    }
  }
  std::vector<TrackedPtr> adopted;
  for (const NewFile& new_file : new_files) {
    if (new_file.file && !put_off_.contains(new_file.found_file->path)) {
      adopted.push_back(new_file.file);
    }
  }
  put_in_order(adopted);
  return adopted;
}

std::vector<NewFiles::NewFile> NewFiles::gather() {
  std::vector<NewFile> new_files;
  for (FoundFile* found_file : found_files_.unowned()) {
    auto rotation = context_.continues() ? rotations_.of(found_file->path) : std::nullopt;
    // A new rotation that is empty is about to be filled, quite possibly with a copy.
    const bool is_too_early = rotation && rotation->naming != Rotation::Naming::infix &&
                              found_file->status.is_regular && found_file->status.size == 0 &&
                              (found_file->is_match || rotations_.is_new(*found_file, *rotation));
    if ((found_file->is_match || rotation) && !is_too_early) {
      new_files.emplace_back(found_file, std::move(rotation));
    }
  }
  return new_files;
}

void NewFiles::adopt(NewFile& new_file, const ChangeFlag& changed) try {
  FoundFile& found_file = *new_file.found_file;
  if (!context_.continues() && !(found_file.status.is_regular && found_file.status.has_blocks)) {
    new_file.file =
        std::make_shared<TrackedFile>(Bookmark{{found_file.path, found_file.path}}, changed);
    new_file.file->is_stream = new_file.file->has_changed = true;
    found_file.owner = new_file.file.get();
    return;
  }
  if (!found_file.status.is_regular) {
    throw std::runtime_error{std::format(
        "'{}' is not a regular file, so it can be neither followed nor resumed", found_file.path)};
  }
  Content content = found_file.open(context_.stop);
  std::optional<Bookmark> bookmark = classify(new_file, content);
  if (!bookmark || context_.stop.stop_requested()) {
    put_off_.insert(found_file.path);
    return;
  }
  new_file.file = std::make_shared<TrackedFile>(std::move(*bookmark), changed);
  found_file.assign(*new_file.file, content);
  adopted_.insert(new_file.file.get());
} catch (const std::runtime_error& error) {
  const std::optional<Rotation>& rotation = new_file.rotation;
  if (new_file.found_file->is_match ||
      (rotation && rotations_.is_new(*new_file.found_file, *rotation))) {
    result_.note(error);
  }
}

// What the file is going by its name. Its content may still show it to be a copy.
Bookmark NewFiles::bookmark_by_name(const NewFile& new_file) const {
  const FoundFile& found_file = *new_file.found_file;
  const std::optional<Rotation>& rotation = new_file.rotation;
  Bookmark bookmark{.location = {.path = found_file.path, .log_path = target_of(found_file.path)}};
  if (bookmark.location.log_path != found_file.path) {
    bookmark.location.link = found_file.path;
  } else if (rotation && (rotation->naming != Rotation::Naming::infix || !found_file.is_match)) {
    bookmark.location.log_path = rotation->log;
  }
  if (!found_file.is_match && (!rotation || !rotations_.is_new(found_file, *rotation))) {
    bookmark.role = Role::older;
  }
  return bookmark;
}

// Nothing if it is too soon to tell.
std::optional<Bookmark> NewFiles::classify(const NewFile& new_file, Content& content) {
  const FoundFile& found_file = *new_file.found_file;
  Bookmark bookmark = bookmark_by_name(new_file);
  bool is_in_doubt = put_off_.contains(std::string{without_compression(found_file.path)});
  for (const TrackedFile* original : possible_originals(new_file)) {
    const Likeness likeness = compare(content, *original);
    if (likeness == Likeness::copy && (original->role != Role::older || !found_file.is_match)) {
      return as_copy(std::move(bookmark), content, *original);
    }
    is_in_doubt = is_in_doubt || likeness == Likeness::undecided;
  }
  // The related files are checked last, so that a rotation during the comparisons is noticed.
  if (is_in_doubt || awaits_truncation(new_file, content) || has_moving_relative(new_file)) {
    result_.is_settled = false;
    return std::nullopt;
  }
  if (bookmark.role == Role::older && !content.is_compressed()) {
    bookmark.done.mark = content.skip_to_end();
  }
  return bookmark;
}

// A copy is never read, so the reader of the original must notice a truncation and go on in the
// copy. If no line of the original has been read, a truncation followed by the same first bytes
// would go unnoticed, so the decision waits.
std::optional<Bookmark> NewFiles::as_copy(Bookmark bookmark, Content& content,
                                          const TrackedFile& original) {
  if (original.is_input() && original.location.is_live() && !original.is_only_held &&
      original.progress->mark().position.offset == 0) {
    result_.awaits_reading = true;
    return std::nullopt;
  }
  original.progress->extend_head(content.head());
  bookmark.role = original.role == Role::older ? Role::older : Role::copy;
  bookmark.done.mark = content.skip_to_end();
  return bookmark;
}

// A name like "app.1.log" is too weak a sign of a copy, and so is any name if the log is new too.
// In those cases matching content puts the decision off, until the log is truncated or
// `longest_rotation` has passed.
bool NewFiles::awaits_truncation(const NewFile& new_file, const Content& content) {
  const std::optional<Rotation>& rotation = new_file.rotation;
  if (!rotation) {
    return false;
  }
  const FoundFile* const log = found_files_.look(rotation->log);
  if (log == nullptr || log->owner == nullptr) {
    return false;
  }
  const bool by_infix = rotation->naming == Rotation::Naming::infix;
  const FileStatus& status = content.status();
  const bool may_be_copy =
      by_infix ? context_.options.follow && status.age() < longest_rotation
               : adopted_.contains(log->owner) && status.time_since_birth() < longest_rotation;
  if (!may_be_copy || compare(content, *log->owner) == Likeness::distinct) {
    return false;
  }
  if (!by_infix) {
    put_off_.insert(log->path);  // Otherwise the next survey would take an equal text for a copy.
  }
  result_.awaits_truncation = true;
  return true;
}

// In the middle of a rotation, what looks like a new file may be a known text that has just moved.
bool NewFiles::has_moving_relative(const NewFile& new_file) const {
  const std::string& path = new_file.found_file->path;
  std::vector<std::string> logs = earlier_names(path, new_file.rotation);
  logs.push_back(log_by_infix(path).value_or(""));
  return std::ranges::any_of(logs, [this](const std::string& log) {
    const auto related = known_by_log_.find(log);
    return related != known_by_log_.end() &&
           std::ranges::any_of(related->second,
                               [](const TrackedFile* one) { return is_moving(*one); });
  });
}

// The files that the new one could be a copy of, by its name. Two files that are first met in the
// same survey are two texts even if they are equal, unless one is the other compressed.
std::vector<const TrackedFile*> NewFiles::possible_originals(const NewFile& new_file) {
  const std::string& own_path = new_file.found_file->path;
  const std::string_view unpacked = without_compression(own_path);
  std::vector<std::string> paths = earlier_names(own_path, new_file.rotation);
  for (const std::string_view ending : compressed_endings) {
    paths.push_back(own_path + std::string{ending});
  }
  std::vector<const TrackedFile*> originals;
  for (const std::string& path : paths) {
    const bool new_one_counts = context_.continues() && path == unpacked;
    const FoundFile* const other =
        new_one_counts || !known_.empty() ? found_files_.look(path) : nullptr;
    if (other != nullptr && other->owner != nullptr && !other->owner->is_stream &&
        (new_one_counts || !adopted_.contains(other->owner))) {
      originals.push_back(other->owner);
    }
    if (const auto related = known_by_log_.find(path); related != known_by_log_.end()) {
      std::ranges::copy_if(related->second, std::back_inserter(originals),
                           [](const TrackedFile* one) {
                             return one->held && (one->is_only_held || one->misses > 0);
                           });
    }
  }
  return originals;
}

NewFiles::Likeness NewFiles::compare(const Content& content, const TrackedFile& original) const
    try {
  Content text{original.open(), Content::Access::file, context_.stop};
  if (text.status().id != original.location.id) {
    return Likeness::undecided;
  }
  bool is_contained = false;
  if (text.head().starts_with(content.head())) {
    if (content.is_compressed() && writer_of(content.file()) == Writer::some) {
      return Likeness::undecided;
    }
    is_contained = text.reaches(content.reopen().skip_to_end());
  }
  // If the original has been truncated meanwhile, this may be the copy that takes its place.
  if (Content again = text.reopen(); !original.is_all_in(again)) {
    return Likeness::undecided;
  }
  return is_contained ? Likeness::copy : Likeness::distinct;
} catch (const std::runtime_error&) {
  return Likeness::undecided;  // The new file is being compressed, or the original has just gone.
}

// New files come last, except that the rotations of a known log come before the file that now has
// the log's name, the oldest first.
void NewFiles::put_in_order(std::vector<TrackedPtr>& adopted) const {
  const auto rest = std::ranges::stable_partition(adopted, [&](const TrackedPtr& file) {
    return !file->location.is_live() && rotations_.is_known(file->location.log_path);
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
