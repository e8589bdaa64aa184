#include "tracked_file.hpp"

#include <algorithm>

namespace seda::builtin {
namespace {

// Version 1 of the checkpoint kept neither the tail nor whether the last line had its line feed.
void complete_old_mark(Progress& progress, const Content& content) {
  const bool is_wide = content.head().contains('\0');
  std::optional<std::uint64_t> unended_line;
  if (!content.tail().ends_with('\n') && !is_wide && !content.is_compressed()) {
    unended_line = content.file().start_of_line(content.offset());
  }
  progress.complete_mark(Fingerprint::of(content.tail()), unended_line);
}

}  // namespace

TrackedFile::TrackedFile(Bookmark bookmark, ChangeFlag changed)
    : location{std::move(bookmark.location)},
      role{bookmark.role},
      progress{std::make_shared<Progress>(std::move(bookmark.done), std::move(changed))},
      misses{bookmark.missing ? misses_until_gone : 0},
      longest{location.size.value_or(0)} {}

Bookmark TrackedFile::bookmark() const {
  return {location, progress->acknowledged(), role, is_gone()};
}

bool TrackedFile::has_unread() const {
  return !location.size || *location.size > progress->mark().position.offset ||
         progress->has_gaps_to_send();
}

std::shared_ptr<Descriptor> TrackedFile::open() const {
  return held ? held : open_input(location.path);
}

bool TrackedFile::is_all_in(Content& content) const {
  const TextMark mark = progress->mark();
  if (location.packed && content.packed() == location.packed) {
    return mark.head.starts(content.head());
  }
  const bool has_shrunk =
      !content.is_compressed() && content.status().size < location.size.value_or(0);
  return !has_shrunk && content.reaches(mark);
}

void TrackedFile::found_in(Content& content) {
  const TextMark mark = progress->mark();
  if (mark.tail.bytes == 0 && mark.position.offset > 0 &&
      content.offset() == mark.position.offset) {
    complete_old_mark(*progress, content);
  }
  progress->extend_head(content.head());
  const FileStatus& now = content.status();
  const std::optional<Fingerprint> packed = content.packed();
  if (!packed) {
    location.size = now.size;
  } else if (packed != location.packed) {
    location.size = is_input() ? std::nullopt : std::optional{mark.position.offset};
  }
  location.packed = packed;
  location.id = now.id;
  longest = std::max(longest, location.size.value_or(0));
  status = now;
  misses = 0;
  has_changed = true;
  role = role == Role::lost ? Role::input : role;
}

}  // namespace seda::builtin
