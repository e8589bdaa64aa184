#include "newcomers.hpp"

#include "folder.hpp"
#include "rotated_name.hpp"

namespace seda::builtin {
namespace {

// A copy that is made for a rotation is followed by the truncation within this time.
constexpr Duration longest_rotation = std::chrono::seconds{2};

}  // namespace

std::optional<std::string> Newcomers::rotated_from(const std::string& path) const {
  for (const auto& log : {log_by_suffix(path), log_by_infix(path)}) {
    if (log && known_.logs.contains(*log)) {
      return log;
    }
    if (const Sighting* const live = log ? sightings_.look(*log) : nullptr;
        live != nullptr && live->is_match) {
      return log;
    }
  }
  return std::nullopt;
}

// It has lines that were written to the log since that was first read.
bool Newcomers::is_new_rotation(const Sighting& sighting, const std::string& log) const {
  if (known_.rotations_new_since && sighting.status.modified <= *known_.rotations_new_since) {
    return false;
  }
  return (log_by_suffix(sighting.path) == log ? known_.logs : known_.logs_by_infix).contains(log);
}

// The files that it could be a copy of, by its name. Two files that are met in the same survey are
// two texts even if they are equal, unless one is the other compressed.
std::vector<const TrackedFile*> Newcomers::possible_originals(const Sighting& sighting) {
  const std::string& path = sighting.path;
  std::vector<const TrackedFile*> originals;
  const auto add = [&](const std::string& original_path) {
    const Sighting* const original = sightings_.look(original_path);
    if (original != nullptr && original->owner != nullptr && !original->owner->is_stream &&
        (!known_.added.contains(original->owner) ||
         (context_.continues() && original_path == without_compression(path)))) {
      originals.push_back(original->owner);
    }
  };
  for (std::size_t length = path.size() - 1; length > folder_of(path).size(); --length) {
    if (is_named_after(path, path.substr(0, length))) {
      add(path.substr(0, length));
    }
  }
  for (const TrackedFile* file : known_.only_held) {
    if (is_named_after(path, file->location.log_path)) {
      originals.push_back(file);
    }
  }
  return originals;
}

Newcomers::Likeness Newcomers::compare(const Content& content, const TrackedFile& original) const
    try {
  const auto open = [&](std::shared_ptr<Descriptor> file) {
    return Content{std::move(file), Content::Access::file, context_.stop};
  };
  const std::shared_ptr<Descriptor> file = original.open();
  if (Content text = open(file); text.head().starts_with(content.head())) {
    if (content.is_compressed() && writer_of(content.file()) == Writer::some) {
      return Likeness::undecided;
    }
    if (text.reaches(open(content.shared_file()).skip_to_end())) {
      return Likeness::copy;
    }
  }
  // If the original has been truncated meanwhile, this may be the copy that takes its place.
  Content text = open(file);
  return original.is_all_in(text, status_of(*file)) ? Likeness::distinct : Likeness::undecided;
} catch (const std::runtime_error&) {
  return Likeness::undecided;  // The one is being compressed, or the other has just gone.
}

std::optional<Bookmark> Newcomers::judge(const Sighting& sighting, Content& content) {
  const std::optional<std::string> log =
      context_.continues() ? rotated_from(sighting.path) : std::nullopt;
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
    if (likeness == Likeness::copy) {
      bookmark.role = original->role == Role::older ? Role::older : Role::copy;
      bookmark.done.mark = content.skip_to_end();
      return bookmark;
    }
  }
  // Such a name is too weak a sign of a copy, so a likeness only puts the decision off.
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

}  // namespace seda::builtin
