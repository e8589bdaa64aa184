#pragma once

// Lists folders. A missing file or folder is no error. Any other error is returned as a message.

#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seda::builtin {

struct FolderEntry {
  std::string name;
  bool is_folder = false;  // Or a link to one.
  bool is_link = false;
};

// All of `path` up to its last slash, and with that slash. It is empty for the working directory.
inline std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

inline std::string_view name_in_folder(std::string_view path) {
  return path.substr(folder_of(path).size());
}

// `folder` is spelled as by folder_of().
std::expected<std::vector<FolderEntry>, std::string> list_folder(const std::string& folder);

std::expected<std::optional<FolderEntry>, std::string> find_entry(const std::string& path);

// Such as "cannot read 'a.log': Permission denied".
std::string cannot_read(std::string_view path, int error_number);

}  // namespace seda::builtin
