#include "absences.hpp"

#include <algorithm>
#include <format>

#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// When a name last changed in the folder of `path`, or 0 if there is no such folder.
std::uint64_t last_change_beside(std::string_view path) {
  return status_of(std::string{folder_of(path)} + '.').value_or(FileStatus{}).modified;
}

}  // namespace

void Absences::miss(TrackedFile& file) {
  const std::uint64_t folder_changed =
      std::max(last_change_beside(file.location.path), last_change_beside(file.location.log_path));
  const bool is_certain = file.misses > 0 && folder_changed == file.folder_changed;
  file.misses = is_certain ? TrackedFile::misses_until_gone : file.misses + 1;
  file.folder_changed = folder_changed;
  if (file.is_gone()) {
    give_up(file);
  }
}

void Absences::give_up(TrackedFile& file) {
  file.held.reset();
  Location& location = file.location;
  const bool has_successor = found_files_.look(location.path) != nullptr;
  if (file.is_input() && location.path == location.log_path && (has_successor || !file.status)) {
    report_replaced(file);
  }
  if (has_successor) {  // If the same lines are written there again, they are new.
    location.id = {};
    if (location.is_live()) {
      location.path.clear();
    }
  }
}

// For a text that has gone from under its log's name, and has not turned up under another.
void Absences::report_replaced(const TrackedFile& file) {
  const std::string& log = file.location.log_path;
  const std::uint64_t lines = file.progress->mark().position.line;
  if (const auto rotation = file.status ? std::nullopt : unreadable_rotation_of(log)) {
    context_.emit.error(
        std::format("any lines that '{}' had after line {} are unread: it is rotated to files "
                    "such as '{}', and only gzip and zstd are read",
                    log, lines, name_in_folder(*rotation)));
  } else if (lines > 0) {
    context_.emit.log(std::format(
        "what was '{}', read up to line {}, has been replaced, truncated or removed", log, lines));
  }
}

std::optional<std::string> Absences::unreadable_rotation_of(const std::string& log) {
  if (!unreadable_rotations_) {
    unreadable_rotations_.emplace();
    for (const FoundFile* found_file : found_files_.unowned()) {
      if (auto origin = log_of_unreadable_rotation(found_file->path)) {
        unreadable_rotations_->emplace(std::move(*origin), found_file->path);
      }
    }
  }
  const auto found = unreadable_rotations_->find(log);
  return found == unreadable_rotations_->end() ? std::nullopt : std::optional{found->second};
}

}  // namespace seda::builtin
