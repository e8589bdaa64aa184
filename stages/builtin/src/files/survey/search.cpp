#include "search.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <unordered_set>

#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// Where the kernel does not tell, a deleted file is taken to have no writer after so long.
constexpr Duration patience_with_deleted = std::chrono::minutes{1};

// An empty text is in any file, so an inode alone is not enough for it.
bool may_claim_by_id(const Sighting& sighting, const TrackedFile& file) {
  const Location& location = file.location;
  return (sighting.is_match || file.is_wanted) &&
         (file.progress->mark().head.bytes > 0 || location.id.born != 0 ||
          sighting.path == location.path || sighting.is_kin_of(location));
}

// Such a file is to be judged afresh, as a newcomer.
bool has_outgrown_its_role(const TrackedFile& file, const Sighting& sighting) {
  const Location& location = file.location;
  const std::uint64_t stored = location.packed ? location.packed->bytes : location.size.value_or(0);
  return (file.role == Role::older && sighting.is_match) ||
         (file.role == Role::copy && sighting.status.size != stored);
}

// Rotations have the first call on a text, the oldest first. What begins in the same way in a later
// one, or under the log's own name, is then new.
std::vector<Sighting*> in_order_of_claim(std::vector<Sighting*> sightings) {
  const auto others = std::ranges::stable_partition(
      sightings, [](const Sighting* one) { return log_by_suffix(one->path).has_value(); });
  std::ranges::stable_sort(sightings.begin(), others.begin(), {},
                           [](const Sighting* one) { return one->status.modified; });
  return sightings;
}

}  // namespace

void Search::in_place(Sought& sought) {
  std::erase_if(sought, [this](TrackedFile* file) { return is_in_place(*file); });
}

// Behind a folder that cannot be read, a text is taken to be there still.
bool Search::is_in_place(TrackedFile& file) {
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

void Search::by_id(Sought& sought) {
  if (sought.empty()) {
    return;
  }
  std::multimap<std::uint64_t, Sighting*> by_inode;
  for (Sighting* sighting : sightings_.unowned()) {
    by_inode.emplace(sighting->status.id.inode, sighting);
  }
  std::erase_if(sought, [&](TrackedFile* file) {
    const auto [first, last] = by_inode.equal_range(file->location.id.inode);
    return std::ranges::any_of(first, last, [&](const auto& entry) {
      return may_claim_by_id(*entry.second, *file) && claim_by_id(*entry.second, *file);
    });
  });
}

bool Search::claim_by_id(Sighting& sighting, TrackedFile& file) {
  if (sighting.owner != nullptr || !sighting.status.id.agrees_with(file.location.id) ||
      has_outgrown_its_role(file, sighting)) {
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
    // A file that cannot be opened gets the benefit of the doubt, and is tried again.
    if (file.is_input()) {
      result_.note(error);
    }
    file.has_changed = file.misses > 0 || file.location.path != sighting.path;
    file.location.path = sighting.path;
    file.misses = 0;
    sighting.owner = &file;
  }
  return sighting.owner != nullptr;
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
                                                   status.age() < patience_with_deleted);
  const bool has_grown = status_of(*file.held).size != status.size;  // Before its writer left.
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
  const std::vector<Sighting*> unowned =
      sought.empty() ? std::vector<Sighting*>{} : sightings_.unowned();
  if (unowned.empty()) {
    return;
  }
  Recogniser recogniser{sought, evidence, sightings_, context_.stop};
  std::unordered_set<const TrackedFile*> found;
  for (Sighting* sighting : in_order_of_claim(unowned)) {
    try {
      auto match = recogniser.recognise(*sighting);
      if (match && (match->file->role != Role::older || !sighting->is_match)) {
        announce(*sighting, *match->file);
        sighting->assign(*match->file, match->content);
        found.insert(match->file);
      }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
      // If it is to be read, the problem is met again and told when it is added as a newcomer.
    }
  }
  std::erase_if(sought, [&](const TrackedFile* file) { return found.contains(file); });
}

// Where only its content ties a file to a text, the user hears of it.
void Search::announce(const Sighting& sighting, const TrackedFile& file) const {
  const Location& location = file.location;
  if (sighting.path != location.path && !sighting.is_kin_of(location)) {
    context_.emit.log(std::format("'{}' has the lines of what was '{}', and is read from line {}",
                                  sighting.path, location.log_path,
                                  file.progress->mark().position.line + 1));
  }
}

}  // namespace seda::builtin
