#include "output_rotation.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <vector>

#include "files/content/content.hpp"
#include "files/paths/folder.hpp"
#include "files/paths/rotated_name.hpp"
#include "output_files.hpp"

namespace seda::builtin {
namespace {

// After its rename, logrotate creates the next file itself, and sets aside one that is there
// already. So it gets this long to do that first.
constexpr std::chrono::milliseconds time_to_create{100};

// logrotate creates that file as root, and only then gives it its owner.
constexpr std::chrono::seconds time_to_grant_access{5};

// How long a compressor may take from the end of its input to deleting the original. One that takes
// longer was still reading when the lines came, and so has them.
constexpr std::chrono::seconds time_to_finish_compressing{2};

// The kernel knows the name of an open file through renames, and its last name after a deletion.
std::string last_name_of(const Descriptor& file) {
  std::error_code error;
  std::string name = std::filesystem::read_symlink(path_through_proc(file), error);
  if (constexpr std::string_view suffix = " (deleted)"; name.ends_with(suffix)) {
    name.resize(name.size() - suffix.size());
  }
  return name;
}

bool is_being_compressed(const std::string& name) {
  return std::ranges::any_of(
      std::array{".gz", ".zst", ".xz", ".bz2", ".lz4"},
      [&](const char* ending) { return status_of(name + ending).has_value(); });
}

// The compressed files that could be copies of a deleted one. A further rotation may have renamed
// the copy, so each recent rotation of the same log counts.
std::vector<std::string> possible_copies_of(const std::string& name) {
  constexpr std::chrono::minutes recent{1};
  const std::optional<std::string> log = log_by_suffix(name);
  const std::string folder{folder_of(name)};
  std::vector<std::string> copies;
  for (const FolderEntry& entry : list_folder(folder).value_or(std::vector<FolderEntry>{})) {
    const std::string path = folder + entry.name;
    const bool is_rotation = log && log_by_suffix(path) == log;
    if (has_compressed_name(path) &&
        (without_compression(path) == name ||
         (is_rotation && status_of(path).value_or(FileStatus{}).age() < recent))) {
      copies.push_back(path);
    }
  }
  return copies;
}

// How many bytes of `lines` the copy has at `offset`, in whole lines.
std::size_t bytes_in_copy(const std::string& copy, std::uint64_t offset,
                          std::string_view lines) try {
  Content content{open_input(copy), Content::Access::file, {}};
  const std::string found = content.skip_to(offset) ? content.read_up_to(lines.size()) : "";
  const std::string_view common{lines.begin(), std::ranges::mismatch(lines, found).in1};
  return common.rfind('\n') + 1;
} catch (const std::runtime_error&) {
  return 0;  // In doubt, a line is repeated rather than lost.
}

}  // namespace

Descriptor open_after_rotation(const std::string& path) {
  if (!poll_for(time_to_create, [&] { return ::access(path.c_str(), F_OK) == 0; })) {
    std::error_code ignored;  // open() will name the cause.
    std::filesystem::create_directories(parent_folder(follow_links(path)), ignored);
  }
  int number = -1;
  poll_for(time_to_grant_access, [&] {
    number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    return number >= 0 || errno != EACCES;
  });
  return {number, path};
}

// A compressor creates its output before it reads. So if there is no compressed file yet, no
// compressor can have missed the lines.
std::size_t bytes_that_survive_rotation(const Descriptor& file, std::string_view lines) {
  if (is_being_compressed(last_name_of(file))) {
    poll_for(time_to_finish_compressing, [&] { return file.is_deleted(); });
  }
  if (!file.is_deleted()) {
    return lines.size();
  }
  std::size_t most = 0;
  for (const std::string& copy : possible_copies_of(last_name_of(file))) {
    most = std::max(most, bytes_in_copy(copy, end_of_last_write(file) - lines.size(), lines));
  }
  return most;
}

}  // namespace seda::builtin
