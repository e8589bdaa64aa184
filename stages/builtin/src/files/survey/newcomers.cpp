#include "newcomers.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "files/paths/rotated_name.hpp"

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

std::vector<TrackedPtr> Newcomers::adopt(const ChangeFlag& changed) {
  std::vector<Newcomer> newcomers = gather();
  if (newcomers.empty()) {
    return {};
  }
  for (const TrackedPtr& file : known_) {
    known_by_log_[file->location.log_path].push_back(file.get());
  }
  // Each is judged after the files that it may be a copy of.
  const auto round_of = [](const Newcomer& newcomer) {
    return has_compressed_name(newcomer.sighting->path) ? 2 : int{newcomer.rotation.has_value()};
  };
  for (const int round : {0, 1, 2}) {
    for (Newcomer& newcomer : newcomers) {
      if (round_of(newcomer) == round && !context_.stop.stop_requested()) {
        adopt(newcomer, changed);
      }
    }
  }
  std::vector<TrackedPtr> adopted;
  for (const Newcomer& newcomer : newcomers) {
    if (newcomer.file && !put_off_.contains(newcomer.sighting->path)) {
      adopted.push_back(newcomer.file);
    }
  }
  put_in_order(adopted);
  return adopted;
}

std::vector<Newcomers::Newcomer> Newcomers::gather() {
  std::vector<Newcomer> newcomers;
  for (Sighting* sighting : sightings_.unowned()) {
    auto rotation = context_.continues() ? rotations_.of(sighting->path) : std::nullopt;
    // A new rotation that is empty is about to be filled, with a copy as likely as not.
    const bool is_too_early = rotation && rotation->naming != Rotation::Naming::infix &&
                              sighting->status.is_regular && sighting->status.size == 0 &&
                              (sighting->is_match || rotations_.is_new(*sighting, *rotation));
    if ((sighting->is_match || rotation) && !is_too_early) {
      newcomers.emplace_back(sighting, std::move(rotation));
    }
  }
  return newcomers;
}

void Newcomers::adopt(Newcomer& newcomer, const ChangeFlag& changed) try {
  Sighting& sighting = *newcomer.sighting;
  if (!context_.continues() && !(sighting.status.is_regular && sighting.status.has_blocks)) {
    newcomer.file =
        std::make_shared<TrackedFile>(Bookmark{{sighting.path, sighting.path}}, changed);
    newcomer.file->is_stream = newcomer.file->has_changed = true;
    sighting.owner = newcomer.file.get();
    return;
  }
  if (!sighting.status.is_regular) {
    throw std::runtime_error{std::format(
        "'{}' is not a regular file, so it can be neither followed nor resumed", sighting.path)};
  }
  Content content = sighting.open(context_.stop);
  std::optional<Bookmark> bookmark = judge(newcomer, content);
  if (!bookmark || context_.stop.stop_requested()) {
    put_off_.insert(sighting.path);
    return;
  }
  newcomer.file = std::make_shared<TrackedFile>(std::move(*bookmark), changed);
  sighting.assign(*newcomer.file, content);
  adopted_.insert(newcomer.file.get());
} catch (const std::runtime_error& error) {
  const std::optional<Rotation>& rotation = newcomer.rotation;
  if (newcomer.sighting->is_match ||
      (rotation && rotations_.is_new(*newcomer.sighting, *rotation))) {
    result_.note(error);
  }
}

// What it is, unless its content shows it to be a copy.
Bookmark Newcomers::bookmark_by_name(const Newcomer& newcomer) const {
  const Sighting& sighting = *newcomer.sighting;
  const std::optional<Rotation>& rotation = newcomer.rotation;
  Bookmark bookmark{.location = {.path = sighting.path, .log_path = target_of(sighting.path)}};
  if (bookmark.location.log_path != sighting.path) {
    bookmark.location.link = sighting.path;
  } else if (rotation && (rotation->naming != Rotation::Naming::infix || !sighting.is_match)) {
    bookmark.location.log_path = rotation->log;
  }
  if (!sighting.is_match && (!rotation || !rotations_.is_new(sighting, *rotation))) {
    bookmark.role = Role::older;
  }
  return bookmark;
}

// Nothing if it is too soon to tell.
std::optional<Bookmark> Newcomers::judge(const Newcomer& newcomer, Content& content) {
  const Sighting& sighting = *newcomer.sighting;
  Bookmark bookmark = bookmark_by_name(newcomer);
  bool is_in_doubt = put_off_.contains(std::string{without_compression(sighting.path)});
  for (const TrackedFile* original : possible_originals(newcomer)) {
    const Likeness likeness = compare(content, *original);
    if (likeness == Likeness::copy && (original->role != Role::older || !sighting.is_match)) {
      return as_copy(std::move(bookmark), content, *original);
    }
    is_in_doubt = is_in_doubt || likeness == Likeness::undecided;
  }
  // The kin are looked at last, so that a rotation during the comparisons is noticed.
  if (is_in_doubt || awaits_truncation(newcomer, content) || has_moving_kin(newcomer)) {
    result_.is_settled = false;
    return std::nullopt;
  }
  if (bookmark.role == Role::older && !content.is_compressed()) {
    bookmark.done.mark = content.skip_to_end();
  }
  return bookmark;
}

// A copy is never read, so its log must notice a truncation and go on in the copy. A log of which
// no line has been read would not, if it began again with the same bytes.
std::optional<Bookmark> Newcomers::as_copy(Bookmark bookmark, Content& content,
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
// Then a likeness puts the decision off, until the log is truncated or it is clear that it is not.
bool Newcomers::awaits_truncation(const Newcomer& newcomer, const Content& content) {
  const std::optional<Rotation>& rotation = newcomer.rotation;
  if (!rotation) {
    return false;
  }
  const Sighting* const log = sightings_.look(rotation->log);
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
    put_off_.insert(log->path);  // Or the next survey would take an equal text for a copy.
  }
  result_.awaits_truncation = true;
  return true;
}

// In the middle of a rotation, what looks new may be a known text that has just got there.
bool Newcomers::has_moving_kin(const Newcomer& newcomer) const {
  const std::string& path = newcomer.sighting->path;
  std::vector<std::string> logs = earlier_names(path, newcomer.rotation);
  logs.push_back(log_by_infix(path).value_or(""));
  return std::ranges::any_of(logs, [this](const std::string& log) {
    const auto kin = known_by_log_.find(log);
    return kin != known_by_log_.end() &&
           std::ranges::any_of(kin->second, [](const TrackedFile* one) { return is_moving(*one); });
  });
}

// The files that it could be a copy of, by its name. Two files that are met in the same survey are
// two texts even if they are equal, unless one is the other compressed.
std::vector<const TrackedFile*> Newcomers::possible_originals(const Newcomer& newcomer) {
  const std::string& own_path = newcomer.sighting->path;
  const std::string_view unpacked = without_compression(own_path);
  std::vector<std::string> paths = earlier_names(own_path, newcomer.rotation);
  for (const std::string_view ending : compressed_endings) {
    paths.push_back(own_path + std::string{ending});
  }
  std::vector<const TrackedFile*> originals;
  for (const std::string& path : paths) {
    const bool new_one_counts = context_.continues() && path == unpacked;
    const Sighting* const other =
        new_one_counts || !known_.empty() ? sightings_.look(path) : nullptr;
    if (other != nullptr && other->owner != nullptr && !other->owner->is_stream &&
        (new_one_counts || !adopted_.contains(other->owner))) {
      originals.push_back(other->owner);
    }
    if (const auto kin = known_by_log_.find(path); kin != known_by_log_.end()) {
      std::ranges::copy_if(kin->second, std::back_inserter(originals), [](const TrackedFile* one) {
        return one->held && (one->is_only_held || one->misses > 0);
      });
    }
  }
  return originals;
}

Newcomers::Likeness Newcomers::compare(const Content& content, const TrackedFile& original) const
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
  return Likeness::undecided;  // The one is being compressed, or the other has just gone.
}

// New files come last. But the rotations of a known log come before the file that has its name, the
// oldest first.
void Newcomers::put_in_order(std::vector<TrackedPtr>& adopted) const {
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
