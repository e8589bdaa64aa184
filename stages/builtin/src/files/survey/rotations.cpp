#include "rotations.hpp"

#include <algorithm>
#include <ranges>

#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"

namespace seda::builtin {

Rotations::Rotations(FoundFiles& found_files, const std::vector<TrackedPtr>& known,
                     std::optional<std::uint64_t> unknown_since)
    : found_files_{found_files}, unknown_since_{unknown_since} {
  for (const TrackedPtr& file : known) {
    if (file->is_input() && file->is_wanted) {
      logs_.insert(file->location.log_path);
    }
  }
  learn_namings(known);
}

void Rotations::learn_namings(const std::vector<TrackedPtr>& known) {
  for (const TrackedPtr& file : known) {
    const std::string& path = file->location.path;
    const std::string& log = file->location.log_path;
    if (!file->is_input() || !file->is_wanted || file->location.is_live()) {
      continue;
    }
    if (log_by_infix(path) == log) {
      logs_with_infix_.insert(log);
    } else if (const auto stem = log_by_suffix(path);
               stem && *stem != log && name_in_folder(*stem) == name_in_folder(log)) {
      Archive& archive = archives_.try_emplace(*stem, log).first->second;
      if (const std::optional<FileStatus>& status = file->status; status && file->misses == 0) {
        archive.modified = std::min(archive.modified.value_or(status->modified), status->modified);
        archive.born = std::min(archive.born.value_or(status->id.born), status->id.born);
      }
    }
  }
}

bool Rotations::is_known_or_matched(const std::string& log) const {
  if (is_known(log)) {
    return true;
  }
  const FoundFile* const found_file = found_files_.look(log);
  return found_file != nullptr && found_file->is_match;
}

std::optional<Rotation> Rotations::of(const std::string& path) const {
  if (const auto stem = log_by_suffix(path)) {
    if (is_known_or_matched(*stem)) {
      return Rotation{*stem, Rotation::Naming::suffix};
    }
    if (const auto archive = archives_.find(*stem);
        archive != archives_.end() && found_files_.look(*stem) == nullptr) {
      return Rotation{archive->second.log, Rotation::Naming::archive};
    }
  }
  if (const auto log = log_by_infix(path); log && is_known_or_matched(*log)) {
    return Rotation{*log, Rotation::Naming::infix};
  }
  return std::nullopt;
}

bool Rotations::is_new(const FoundFile& found_file, const Rotation& rotation) const {
  const std::uint64_t modified = found_file.status.modified;
  if (unknown_since_ && modified <= *unknown_since_) {
    return false;
  }
  if (rotation.naming == Rotation::Naming::archive) {
    // Only the times tell which files were there before the log was seen to rotate into the folder.
    // A writer may keep an old file open, and a compressed file is created late, so neither time is
    // enough alone.
    const Archive& archive = archives_.at(log_by_suffix(found_file.path).value_or(""));
    return found_file.status.size == 0 || modified >= archive.modified ||
           (!has_compressed_name(found_file.path) && found_file.status.id.born > archive.born);
  }
  return (rotation.naming == Rotation::Naming::suffix ? logs_ : logs_with_infix_)
      .contains(rotation.log);
}

std::set<std::string> Rotations::folders() const {
  std::set<std::string> folders;
  for (const std::string& log : logs_) {
    folders.emplace(folder_of(log));
  }
  for (const std::string& stem : archives_ | std::views::keys) {
    folders.emplace(folder_of(stem));
  }
  return folders;
}

}  // namespace seda::builtin
