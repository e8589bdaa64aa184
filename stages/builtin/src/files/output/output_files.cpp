#include "output_files.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <system_error>
#include <tuple>

namespace seda::builtin {
namespace {

bool is_in_proc(const std::filesystem::path& path) {
  struct statfs system{};
  return ::statfs(parent_folder(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // The kernel's limit.
  for (int links = 0; links < most_links; ++links) {
    std::error_code no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
    if (no_link || is_in_proc(path)) {
      break;
    }
    path = path.parent_path() / target;
  }
  return path;
}

// Does nothing if the folder may not be read, or has been removed.
void sync_parent_folder(const std::filesystem::path& path) {
  const std::filesystem::path folder = parent_folder(path);
  const int number = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (number >= 0 || (errno != EACCES && errno != ENOENT)) {
    Descriptor{number, folder}.sync();
  }
}

FileIdentity::FileIdentity(const Descriptor& file)
    : device_{file.status().st_dev}, inode_{file.status().st_ino} {}

// Unlike stat(), this does not ask for the file's times, for which NFS would flush its writes.
std::optional<std::uint64_t> FileIdentity::size_at(const std::string& path) const {
  struct statx found{};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_SIZE, &found) != 0 ||
      found.stx_ino != inode_ || makedev(found.stx_dev_major, found.stx_dev_minor) != device_) {
    return std::nullopt;
  }
  return found.stx_size;
}

std::uint64_t end_of_last_write(const Descriptor& file) {
  return static_cast<std::uint64_t>(::lseek(file.number(), 0, SEEK_CUR));
}

void write_whole_lines(Descriptor& file, std::string_view& lines) {
  const std::string_view all = lines;
  try {
    file.write(lines);
  } catch (const std::system_error&) {
    const std::string_view written = all.substr(0, all.size() - lines.size());
    const auto torn = static_cast<off_t>(written.size() - (written.rfind('\n') + 1));
    if (const off_t end = ::lseek(file.number(), 0, SEEK_CUR);
        torn > 0 && end == file.status().st_size) {
      std::ignore = ::ftruncate(file.number(), end - torn);  // The first error says more.
    }
    throw;
  }
}

}  // namespace seda::builtin
