#include "file_status.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <format>

namespace seda::builtin {
namespace {

std::uint64_t nanoseconds_of(statx_timestamp time) {
  return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + time.tv_nsec;
}

std::expected<FileStatus, int> ask_for_status(int from, const char* path, int flags) {
  struct statx found{};
  if (::statx(from, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) {
    return std::unexpected{errno};
  }
  const bool has_birth_time = (found.stx_mask & STATX_BTIME) != 0;
  return FileStatus{.device = ::gnu_dev_makedev(found.stx_dev_major, found.stx_dev_minor),
                    .id = {found.stx_ino, has_birth_time ? nanoseconds_of(found.stx_btime) : 0},
                    .size = found.stx_size,
                    .modified = nanoseconds_of(found.stx_mtime),
                    .links = found.stx_nlink,
                    .is_regular = S_ISREG(found.stx_mode),
                    .has_blocks = found.stx_blocks > 0};
}

// Network file systems refuse a lease even if nobody writes.
bool is_on_a_network(const Descriptor& file) {
  constexpr std::array<std::int64_t, 3> network_systems{NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC,
                                                        SMB2_SUPER_MAGIC};
  struct statfs system{};
  return ::fstatfs(file.number(), &system) == 0 &&
         std::ranges::contains(network_systems, system.f_type);
}

Duration distance_from_now(std::uint64_t nanoseconds) {
  const std::chrono::nanoseconds then{static_cast<std::int64_t>(nanoseconds)};
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - then);
}

}  // namespace

Duration FileStatus::age() const { return distance_from_now(modified); }

Duration FileStatus::time_since_birth() const {
  return distance_from_now(id.born != 0 ? id.born : modified);
}

std::expected<FileStatus, int> status_of(const std::string& path) {
  return ask_for_status(AT_FDCWD, path.c_str(), 0);
}

FileStatus status_of(const Descriptor& file) {
  const auto status = ask_for_status(file.number(), "", AT_EMPTY_PATH);
  if (!status) {
    throw_errno("look at", file.name());
  }
  return *status;
}

std::string path_through_proc(const Descriptor& file) {
  return std::format("/proc/self/fd/{}", file.number());
}

// A read lease is granted only while nobody has the file open for writing. A writer that comes
// during the lease makes the kernel signal us: SIGURG does nothing, where SIGIO would end the
// process.
Writer writer_of(const Descriptor& file) {
  ::fcntl(file.number(), F_SETSIG, SIGURG);
  if (::fcntl(file.number(), F_SETLEASE, F_RDLCK) == 0) {
    ::fcntl(file.number(), F_SETLEASE, F_UNLCK);
    return Writer::none;
  }
  return errno == EAGAIN && !is_on_a_network(file) ? Writer::some : Writer::unknown;
}

}  // namespace seda::builtin
