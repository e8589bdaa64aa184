#include "neighbours.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <system_error>

#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"

namespace seda::builtin {
namespace {

// For logs, given by their names in `folder`, that may be rotated into a folder of old ones.
void look_one_folder_down(const std::string& folder, const std::set<std::string>& names,
                          FoundFiles& found_files) {
  for (const FolderEntry& inner : list_folder(folder).value_or(std::vector<FolderEntry>{})) {
    if (!inner.is_folder) {
      continue;
    }
    for (const std::string& path : found_files.unseen_in(folder + inner.name + '/')) {
      const auto stem = log_by_suffix(path);
      // A folder that has a log of the same name holds the rotations of that log instead.
      if (stem && names.contains(std::string{name_in_folder(*stem)}) &&
          !status_of(*stem).has_value()) {
        found_files.look(path);
      }
    }
  }
}

// The kernel gives an absolute path. Paths are compared as strings, so this respells it as the
// log's path is spelled.
void look_through_descriptor(const Descriptor& file, std::string_view log,
                             FoundFiles& found_files) {
  std::error_code error;
  const std::string path = std::filesystem::canonical(path_through_proc(file), error);
  if (error) {
    return;  // It has been deleted.
  }
  const std::string folder{folder_of(log)};
  const std::string absolute = std::filesystem::canonical(folder + ".", error) / "";
  found_files.look(!error && path.starts_with(absolute) ? folder + path.substr(absolute.size())
                                                        : path);
}

}  // namespace

void look_at_rotations(const Rotations& rotations, FoundFiles& found_files) {
  std::set<std::string> folders = rotations.folders();
  for (const FoundFile* found_file : found_files.unowned()) {
    folders.emplace(folder_of(target_of(found_file->path)));
  }
  for (const std::string& folder : folders) {
    for (const std::string& path : found_files.unseen_in(folder)) {
      if (rotations.of(path)) {
        found_files.look(path);
      }
    }
  }
}

void look_around(const std::vector<TrackedFile*>& sought, FoundFiles& found_files) {
  std::map<std::string, std::set<std::string>> logs_by_folder;
  for (const TrackedFile* file : sought) {
    if (file->is_input() && !file->is_gone()) {
      const Location& location = file->location;
      logs_by_folder.try_emplace(std::string{folder_of(location.path)});
      auto& names = logs_by_folder[std::string{folder_of(location.log_path)}];
      if (location.is_live()) {
        names.emplace(name_in_folder(location.log_path));
      }
    }
  }
  for (const auto& [folder, names] : logs_by_folder) {
    for (const std::string& path : found_files.unseen_in(folder)) {
      found_files.look(path);
    }
    if (!names.empty()) {
      look_one_folder_down(folder, names, found_files);
    }
  }
  for (const TrackedFile* file : sought) {
    if (file->held) {
      look_through_descriptor(*file->held, file->location.log_path, found_files);
    }
  }
}

}  // namespace seda::builtin
