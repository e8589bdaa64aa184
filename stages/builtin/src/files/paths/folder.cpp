#include "folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <cerrno>
#include <format>
#include <memory>
#include <system_error>

namespace seda::builtin {
namespace {

bool means_absent(int error_number) { return error_number == ENOENT || error_number == ENOTDIR; }

}  // namespace

std::string cannot_read(std::string_view path, int error_number) {
  return std::format("cannot read '{}': {}", path, std::generic_category().message(error_number));
}

std::expected<std::optional<FolderEntry>, std::string> find_entry(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    if (means_absent(errno)) {
      return std::nullopt;
    }
    return std::unexpected{cannot_read(path, errno)};
  }
  const bool is_link = S_ISLNK(status.st_mode);
  const bool is_folder =
      (!is_link || ::stat(path.c_str(), &status) == 0) && S_ISDIR(status.st_mode);
  return FolderEntry{std::string{name_in_folder(path)}, is_folder, is_link};
}

// std::filesystem would parse the path of each entry, which takes longer than all the rest.
std::expected<std::vector<FolderEntry>, std::string> list_folder(const std::string& folder) {
  const std::string path = folder.empty() ? "." : folder;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{::opendir(path.c_str()), ::closedir};
  std::vector<FolderEntry> entries;
  while (listing) {
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
    const dirent* const entry = ::readdir(listing.get());
    if (entry == nullptr) {
      break;
    }
    std::string name = entry->d_name;
    if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
      entries.push_back(
          find_entry(folder + name).value_or(std::nullopt).value_or(FolderEntry{name}));
    } else if (name != "." && name != "..") {
      entries.push_back({std::move(name), entry->d_type == DT_DIR});
    }
  }
  if (errno != 0 && !means_absent(errno)) {
    return std::unexpected{cannot_read(path, errno)};
  }
  return entries;
}

}  // namespace seda::builtin
