#include "recognise.hpp"

#include <algorithm>
#include <utility>

#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// Unrelated files may well agree in fewer bytes than this, as two that say "ok" do.
constexpr std::uint64_t distinctive_bytes = 64;

// Equal content makes two files one text only where their names, or its length, rule out chance.
bool could_hold(const FoundFile& found_file, const Content& content, const TrackedFile& file,
                const TextMark& mark) {
  const Location& location = file.location;
  const bool is_distinctive = std::max(mark.head.bytes, mark.position.offset) >= distinctive_bytes;
  if (!file.is_input()) {
    return (is_distinctive || !file.is_gone()) && found_file.is_related_to(location);
  }
  if (found_file.path == location.path) {
    return is_distinctive || !file.is_gone();
  }
  // A file that takes the name of a rotated log holds a new text, however it begins.
  if (found_file.path == location.log_path || found_file.path == location.link) {
    return false;
  }
  if (!found_file.is_related_to(location)) {
    return is_distinctive &&
           (found_file.is_match ||
            log_by_suffix(name_in_folder(found_file.path)) == name_in_folder(location.log_path));
  }
  // A neighbour that is being written could be this pipeline's own output.
  return (is_distinctive || !file.is_gone()) &&
         (found_file.is_match || log_by_suffix(found_file.path) ||
          writer_of(content.file()) != Writer::some);
}

bool could_be_known_by(Recogniser::Evidence evidence, const TrackedFile& file,
                       const TextMark& mark) {
  if (evidence == Recogniser::Evidence::weak) {
    return file.is_input() && !file.is_gone();
  }
  return !file.is_input() || !file.is_gone() || mark.position.offset > 0;
}

}  // namespace

Recogniser::Recogniser(const std::vector<TrackedFile*>& sought, Evidence evidence,
                       FoundFiles& found_files, std::stop_token stop)
    : evidence_{evidence}, stop_{std::move(stop)} {
  sought_.reserve(sought.size());
  for (TrackedFile* file : sought) {
    const TextMark mark = file->progress->mark();
    if (mark.head.bytes == 0 || !could_be_known_by(evidence, *file, mark)) {
      continue;
    }
    const FoundFile* const there =
        file->is_gone() ? nullptr : found_files.look(file->location.path);
    const bool was_truncated = there != nullptr && there->status.id.agrees_with(file->location.id);
    by_path_[file->location.path] = &sought_.emplace_back(file, mark, was_truncated);
  }
}

// The sought texts whose first bytes the file has, in the order of their marks.
std::vector<Recogniser::Sought*> Recogniser::candidates_for(const FoundFile& found_file,
                                                            const Content& content) {
  std::vector<Fingerprint> heads{Fingerprint{}};  // One for each length.
  for (const char& byte : content.head()) {
    heads.push_back(heads.back().extended({&byte, 1}));
  }
  std::vector<Sought*> candidates;
  for (Sought& sought : sought_) {
    const Fingerprint head = sought.mark.head;
    if (sought.file != nullptr && head.bytes < heads.size() && heads[head.bytes] == head &&
        could_hold(found_file, content, *sought.file, sought.mark)) {
      candidates.push_back(&sought);
    }
  }
  std::ranges::stable_sort(candidates, {},
                           [](const Sought* one) { return one->mark.position.offset; });
  return candidates;
}

// May skip forward in `content`.
bool Recogniser::is_in(const Sought& sought, Content& content) const {
  const std::uint64_t offset = sought.mark.position.offset;
  if (!content.reaches(sought.mark)) {
    return false;
  }
  if (!sought.file->is_input()) {  // A text that is not read matches only as a whole.
    return !content.skip_to(offset + 1);
  }
  return offset > 0 || evidence_ == Evidence::weak ||
         content.reopen().skip_to(sought.file->longest);
}

// Makes one pass through the content, since compressed text cannot seek.
Recogniser::Sought* Recogniser::furthest_in(const std::vector<Sought*>& candidates,
                                            Content& content) const {
  const std::optional<Fingerprint> packed = content.packed();
  for (Sought* candidate : candidates) {
    if (packed && candidate->file->location.packed == packed) {
      return candidate;
    }
  }
  Sought* furthest = nullptr;
  for (Sought* candidate : candidates) {
    if (is_in(*candidate, content)) {
      furthest = candidate;
    }
  }
  return furthest;
}

// Finds a truncated text of which this file is a copy that ends before the mark. Lines that are
// written between a copy and the truncation are in no copy, yet may have been read.
Recogniser::Sought* Recogniser::with_shorter_copy(const std::vector<Sought*>& candidates,
                                                  const FoundFile& found_file,
                                                  const TextMark& end) {
  const auto found = std::ranges::find_if(candidates, [&](const Sought* candidate) {
    const Location& location = candidate->file->location;
    const bool is_known_copy = found_file.path == location.path && !location.is_live() &&
                               location.size == end.position.offset;
    return candidate->file->is_input() && candidate->was_truncated &&
           end.position.offset < candidate->mark.position.offset &&
           (is_known_copy || found_file.is_related_to(location)) &&
           found_file.path != location.log_path;
  });
  return found == candidates.end() ? nullptr : *found;
}

std::optional<Recogniser::Match> Recogniser::recognise(const FoundFile& found_file) {
  if (sought_.empty() || !found_file.status.is_regular) {
    return std::nullopt;
  }
  Content content = found_file.open(stop_);
  const auto found = [this](Sought& sought, Content& text) -> std::optional<Match> {
    if (stop_.stop_requested()) {  // The search may have been cut short before a better match.
      return std::nullopt;
    }
    return Match{std::exchange(sought.file, nullptr), std::move(text)};
  };

  // The usual case comes first, so that a whole folder can be replaced in linear time.
  if (const auto same = by_path_.find(found_file.path);
      same != by_path_.end() && same->second->file != nullptr && !log_by_suffix(found_file.path)) {
    Sought& sought = *same->second;
    if (Content again = content.reopen();
        could_hold(found_file, again, *sought.file, sought.mark) && is_in(sought, again)) {
      return found(sought, again);
    }
  }
  const std::vector<Sought*> candidates = candidates_for(found_file, content);
  if (candidates.empty()) {
    return std::nullopt;
  }
  if (Sought* const sought = furthest_in(candidates, content)) {
    return found(*sought, content);
  }
  if (evidence_ == Evidence::strong) {
    return std::nullopt;
  }
  const TextMark end = content.skip_to_end();
  Sought* const sought =
      stop_.stop_requested() ? nullptr : with_shorter_copy(candidates, found_file, end);
  if (sought == nullptr) {
    return std::nullopt;
  }
  // The bytes between the end of the copy and the mark have been read, so they are not lost.
  TrackedFile& text = *sought->file;
  text.longest -= std::min(text.longest, sought->mark.position.offset - end.position.offset);
  text.progress->cut_to(end);
  return found(*sought, content);
}

}  // namespace seda::builtin
