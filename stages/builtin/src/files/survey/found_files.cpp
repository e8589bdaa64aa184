#include "found_files.hpp"

#include <cerrno>
#include <filesystem>

#include "files/paths/folder.hpp"
#include "seda/builtin/inputs.hpp"

namespace seda::builtin {

FoundFiles::FoundFiles(const std::vector<std::string>& patterns, bool links_are_files)
    : links_are_files_{links_are_files} {
  Inputs inputs = find_inputs(patterns);
  problems = std::move(inputs.problems);
  folders = std::move(inputs.folders);
  by_path_.reserve(inputs.files.size());
  for (const std::string& path : inputs.files) {
    add(path, true);
  }
}

FoundFile* FoundFiles::look(const std::string& path) { return add(path, false); }

FoundFile* FoundFiles::add(const std::string& path, bool is_match) {
  const auto [place, is_new] = by_path_.try_emplace(path, nullptr);
  if (!is_new) {
    return place->second;
  }
  if (path == "-" && is_match) {
    return place->second = &all_.emplace_back(path, FileStatus{}, true);
  }
  const auto status = status_of(path);
  if (!status && is_match) {
    problems.insert(cannot_read(path, status.error()));
  }
  if (!status && status.error() != ENOENT && status.error() != ENOTDIR) {
    hidden_.insert(path);
  }
  if (!status || (!is_match && !status->is_regular)) {
    return nullptr;
  }
  FoundFile*& known = by_device_and_id_[{status->device, status->id}];
  std::error_code ignored;
  if (known == nullptr || (links_are_files_ && is_match && status->links > 1 &&
                           std::filesystem::canonical(path, ignored) !=
                               std::filesystem::canonical(known->path, ignored))) {
    known = &all_.emplace_back(path, *status, is_match);
  }
  return place->second = known;
}

std::vector<std::string> FoundFiles::unseen_in(const std::string& folder) {
  folders.insert(folder);
  std::vector<std::string> paths;
  for (const FolderEntry& entry : list_folder(folder).value_or(std::vector<FolderEntry>{})) {
    if (std::string path = folder + entry.name; !entry.is_folder && !by_path_.contains(path)) {
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

std::vector<FoundFile*> FoundFiles::unowned() {
  std::vector<FoundFile*> found;
  for (FoundFile& found_file : all_) {
    if (found_file.owner == nullptr) {
      found.push_back(&found_file);
    }
  }
  return found;
}

}  // namespace seda::builtin
