#include "found_file.hpp"

#include <filesystem>
#include <format>
#include <system_error>

#include "files/paths/rotated_name.hpp"

namespace seda::builtin {

std::string target_of(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_symlink(path, error)) {
    return path;
  }
  const std::string target = std::filesystem::canonical(path, error);
  return error ? path : target;
}

Content FoundFile::open(const std::stop_token& stop) const {
  try {
    if (Content content{open_input(path), Content::Access::file, stop};
        content.status().id == status.id) {
      return content;
    }
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) {
      throw;
    }
  }
  throw FileMoved{std::format("cannot read '{}': it was moved or removed as it was opened", path)};
}

void FoundFile::assign(TrackedFile& file, Content& content) {
  Location& location = file.location;
  if (is_match && !file.is_wanted) {
    location.log_path = target_of(path);
    location.link = location.log_path == path ? "" : path;
  }
  if (location.id != status.id) {
    file.held.reset();
    file.was_closed = false;
  }
  location.path = path;
  file.found_in(content);
  file.is_wanted = true;
  file.is_only_held = false;
  owner = &file;
}

bool FoundFile::is_related_to(const Location& location) const {
  const std::optional<std::string> log = log_by_suffix(path);
  return is_named_after(path, location.log_path) || is_named_after(path, location.path) ||
         log_by_infix(path) == location.log_path || is_archived_from(path, location.log_path) ||
         (path != location.path && path == without_compression(location.path)) ||
         (log && has_compressed_name(path) && log == log_by_suffix(location.path));
}

}  // namespace seda::builtin
