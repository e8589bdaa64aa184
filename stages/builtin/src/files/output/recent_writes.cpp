#include "recent_writes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "files/content/content.hpp"
#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"
#include "output_files.hpp"

namespace seda::builtin {
namespace {

// The longest time expected from the last byte of a copy to the truncation.
constexpr std::chrono::seconds longest_copytruncate{10};

// The files that are named as rotations of `log`, beside it or one folder down.
std::vector<std::string> rotations_of(const std::string& log) {
  const auto entries_of = [](const std::string& folder) {
    return list_folder(folder).value_or(std::vector<FolderEntry>{});
  };
  const std::string folder{folder_of(log)};
  std::vector<std::string> paths;
  for (const FolderEntry& entry : entries_of(folder)) {
    const std::string path = folder + entry.name;
    if (!entry.is_folder) {
      paths.push_back(path);
    } else if (!status_of(path + '/' + std::string{name_in_folder(log)}).has_value()) {
      for (const FolderEntry& inner : entries_of(path + '/')) {
        paths.push_back(path + '/' + inner.name);
      }
    }
  }
  std::erase_if(paths, [&](const std::string& path) {
    return log_by_suffix(path) != log && log_by_infix(path) != log && !is_archived_from(path, log);
  });
  return paths;
}

}  // namespace

void RecentWrites::add(std::uint64_t offset, std::string_view lines) {
  while (!pieces_.empty() && bytes_ + lines.size() > most_bytes) {
    bytes_ -= pieces_.front().lines.size();
    pieces_.pop_front();
  }
  pieces_.emplace_back(offset, std::string{lines}, Clock::now());
  bytes_ += lines.size();
}

void RecentWrites::clear() {
  pieces_.clear();
  bytes_ = 0;
}

std::uint64_t RecentWrites::end() const {
  return pieces_.empty() ? 0 : pieces_.back().offset + pieces_.back().lines.size();
}

std::string RecentWrites::take_missing_from_copy(const std::string& path) {
  const std::uint64_t copied = end_of_longest_copy(follow_links(path)).value_or(end());
  std::string missing;
  for (const Piece& piece : pieces_) {
    if (piece.offset + piece.lines.size() > copied) {
      const std::string_view lines = piece.lines;
      const std::string_view in_copy = lines.substr(0, copied - std::min(copied, piece.offset));
      missing += lines.substr(in_copy.rfind('\n') + 1);
    }
  }
  clear();
  return missing;
}

// The rotation may still be renaming and compressing, so the search repeats until the names hold
// still.
std::optional<std::uint64_t> RecentWrites::end_of_longest_copy(const std::string& path) const {
  constexpr int most_tries = 10;
  std::optional<std::uint64_t> longest;
  std::vector<std::string> candidates = rotations_of(path);
  for (int tries = 0; tries < most_tries && longest < end(); ++tries) {
    for (const std::string& candidate : candidates) {
      longest = std::max(longest, end_of_copy(candidate));
    }
    if (const auto before = std::exchange(candidates, rotations_of(path)); before == candidates) {
      break;
    }
  }
  return longest;
}

// How far a file goes, if it is a copy that was made while these lines were being written.
std::optional<std::uint64_t> RecentWrites::end_of_copy(const std::string& candidate) const try {
  Content content{open_input(candidate), Content::Access::file, {}};
  const Duration since_first_write = Clock::now() - pieces_.front().time;
  if (content.status().age() > since_first_write + longest_copytruncate ||
      !content.skip_to(pieces_.front().offset)) {
    return std::nullopt;
  }
  for (const Piece& piece : pieces_) {
    if (content.skip_to(piece.offset) &&
        !piece.lines.starts_with(content.read_up_to(piece.lines.size()))) {
      return std::nullopt;
    }
  }
  return content.offset();
} catch (const std::runtime_error&) {
  return std::nullopt;  // The file has just been removed, or is still being compressed.
}

}  // namespace seda::builtin
