#include "search.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <unordered_set>

#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// Where the kernel does not tell, a deleted file is taken to have no writer after this long without
// a write.
constexpr Duration max_wait_for_deleted = std::chrono::minutes{1};

// An empty text matches any content, so for such a text the inode alone is not enough.
bool may_claim_by_id(const FoundFile& found_file, const TrackedFile& file) {
  const Location& location = file.location;
  return (found_file.is_match || file.is_wanted) &&
         (file.progress->mark().head.bytes > 0 || location.id.born != 0 ||
          found_file.path == location.path || found_file.is_related_to(location));
}

// Whether an older rotation is now asked for, or a copy has changed. It is then classified afresh,
// as a new file.
bool has_outgrown_its_role(const TrackedFile& file, const FoundFile& found_file) {
  const Location& location = file.location;
  const std::uint64_t stored = location.packed ? location.packed->bytes : location.size.value_or(0);
  return (file.role == Role::older && found_file.is_match) ||
         (file.role == Role::copy && found_file.status.size != stored);
}

// Rotated files get the first chance to claim a text, the oldest first. A later file that begins in
// the same way, even under the log's own name, is then new.
std::vector<FoundFile*> in_order_of_claim(std::vector<FoundFile*> found_files) {
  const auto others = std::ranges::stable_partition(
      found_files, [](const FoundFile* one) { return log_by_suffix(one->path).has_value(); });
  std::ranges::stable_sort(found_files.begin(), others.begin(), {},
                           [](const FoundFile* one) { return one->status.modified; });
  return found_files;
}

}  // namespace

void Search::in_place(Sought& sought) {
  std::erase_if(sought, [this](TrackedFile* file) { return is_in_place(*file); });
}

// Behind a folder that cannot be read, a text is taken to be still in place.
bool Search::is_in_place(TrackedFile& file) {
  if (!file.is_wanted || file.location.path.empty()) {
    return false;
  }
  FoundFile* const found_file = found_files_.look(file.location.path);
  if (file.is_stream && found_file != nullptr) {
    found_file->owner = &file;
  }
  return file.is_stream || found_files_.is_hidden(file.location.path) ||
         (found_file != nullptr && file.misses == 0 && claim_by_id(*found_file, file));
}

void Search::by_id(Sought& sought) {
  if (sought.empty()) {
    return;
  }
  std::multimap<std::uint64_t, FoundFile*> by_inode;
  for (FoundFile* found_file : found_files_.unowned()) {
    by_inode.emplace(found_file->status.id.inode, found_file);
  }
  std::erase_if(sought, [&](TrackedFile* file) {
    const auto [first, last] = by_inode.equal_range(file->location.id.inode);
    return std::ranges::any_of(first, last, [&](const auto& entry) {
      return may_claim_by_id(*entry.second, *file) && claim_by_id(*entry.second, *file);
    });
  });
}

bool Search::claim_by_id(FoundFile& found_file, TrackedFile& file) {
  if (found_file.owner != nullptr || !found_file.status.id.agrees_with(file.location.id) ||
      has_outgrown_its_role(file, found_file)) {
    return false;
  }
  if (file.status == found_file.status && file.location.path == found_file.path &&
      file.misses == 0) {
    found_file.owner = &file;
    return true;
  }
  try {
    if (Content content = found_file.open(context_.stop); file.is_all_in(content)) {
      found_file.assign(file, content);
    }
  } catch (const FileMoved&) {
    return false;
  } catch (const std::runtime_error& error) {
    // A file that cannot be opened gets the benefit of the doubt, and is tried again.
    if (file.is_input()) {
      result_.note(error);
    }
    file.has_changed = file.misses > 0 || file.location.path != found_file.path;
    file.location.path = found_file.path;
    file.misses = 0;
    found_file.owner = &file;
  }
  return found_file.owner != nullptr;
}

void Search::among_deleted(Sought& sought) {
  std::erase_if(sought, [this](TrackedFile* file) {
    file->is_only_held = file->held && stays_held(*file);
    return file->is_only_held;
  });
}

bool Search::stays_held(TrackedFile& file) try {
  Content content{file.held, Content::Access::file, context_.stop};
  const FileStatus& status = content.status();
  if (status.links > 0 || !file.is_all_in(content)) {
    return false;
  }
  if (file.status != status) {
    file.found_in(content);
  }
  const Writer writer = writer_of(*file.held);
  const bool may_grow = writer == Writer::some || (writer == Writer::unknown && !file.was_closed &&
                                                   status.age() < max_wait_for_deleted);
  // Before the last writer closed it.
  const bool has_grown = status_of(*file.held).size != status.size;
  return file.misses == 0 &&
         (may_grow || has_grown || file.is_being_read || (file.has_unread() && !file.is_refused));
} catch (const std::runtime_error& error) {
  result_.note(error);
  return false;
}

// Weak evidence counts only once no file has turned out to hold the text for certain.
void Search::by_content(Sought& sought) {
  recognise(sought, Recogniser::Evidence::strong);
  recognise(sought, Recogniser::Evidence::weak);
}

void Search::recognise(Sought& sought, Recogniser::Evidence evidence) {
  const std::vector<FoundFile*> unowned =
      sought.empty() ? std::vector<FoundFile*>{} : found_files_.unowned();
  if (unowned.empty()) {
    return;
  }
  Recogniser recogniser{sought, evidence, found_files_, context_.stop};
  std::unordered_set<const TrackedFile*> found;
  for (FoundFile* found_file : in_order_of_claim(unowned)) {
    try {
      auto match = recogniser.recognise(*found_file);
      if (match && (match->file->role != Role::older || !found_file->is_match)) {
        announce(*found_file, *match->file);
        found_file->assign(*match->file, match->content);
        found.insert(match->file);
      }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
      // If the file is to be read, NewFiles meets the same problem and reports it.
    }
  }
  std::erase_if(sought, [&](const TrackedFile* file) { return found.contains(file); });
}

// Logs a match that rests on content alone, with no hint from the names.
void Search::announce(const FoundFile& found_file, const TrackedFile& file) const {
  const Location& location = file.location;
  if (found_file.path != location.path && !found_file.is_related_to(location)) {
    context_.emit.log(std::format("'{}' has the lines of what was '{}', and is read from line {}",
                                  found_file.path, location.log_path,
                                  file.progress->mark().position.line + 1));
  }
}

}  // namespace seda::builtin
