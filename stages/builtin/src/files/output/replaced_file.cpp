#include "replaced_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <stdexcept>
#include <vector>

namespace seda::builtin {
namespace {

constexpr const char* partial_suffix = ".seda-partial";

// Gives `file` the owner, group, access control list and mode of the file at `model`, as far as
// this process may. It gives nobody an access that the model denies.
void copy_access(const std::filesystem::path& model, const struct stat& status,
                 const Descriptor& file) {
  const bool same_group = ::fchown(file.number(), status.st_uid, status.st_gid) == 0 ||
                          ::fchown(file.number(), static_cast<uid_t>(-1), status.st_gid) == 0;
  constexpr const char* acl_attribute = "system.posix_acl_access";
  std::vector<char> acl(XATTR_SIZE_MAX);
  if (const ssize_t size = ::getxattr(model.c_str(), acl_attribute, acl.data(), acl.size());
      size > 0 && same_group) {
    ::fsetxattr(file.number(), acl_attribute, acl.data(), static_cast<std::size_t>(size), 0);
  } else {
    ::fremovexattr(file.number(), acl_attribute);  // The file may have inherited a default ACL.
  }
  const mode_t as_others = (status.st_mode & S_IRWXO) << 3;
  ::fchmod(file.number(),
           status.st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : as_others)));
}

// A run holds a lock on its partial file. One with no lock was left by a run that did not succeed.
void remove_stale_partial(const std::string& partial, const std::filesystem::path& target) {
  if (const int number = ::open(partial.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
      number >= 0) {
    const Descriptor stale{number, partial};
    if (::flock(stale.number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw std::runtime_error{
          std::format("another run is replacing '{}'; wait for it, or stop it", target.string())};
    }
  }
  ::unlink(partial.c_str());
}

Descriptor create_temporary_partial() {
  std::string name = std::filesystem::temp_directory_path() / "seda-partial-XXXXXX";
  const int number = ::mkostemp(name.data(), O_CLOEXEC);
  return {number, name};
}

Descriptor create_partial(const std::filesystem::path& target) {
  const std::string name = target.string() + partial_suffix;
  remove_stale_partial(name, target);
  struct stat old{};
  const bool has_old = ::stat(target.c_str(), &old) == 0;
  const int number =
      ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, has_old ? 0600 : 0666);
  if (number < 0) {
    return create_temporary_partial();
  }
  Descriptor partial{number, name};
  ::flock(partial.number(), LOCK_EX | LOCK_NB);
  if (has_old) {
    copy_access(target, old, partial);
  }
  return partial;
}

}  // namespace

std::string ReplacedFile::partial_path(const std::string& path) {
  return follow_links(path).string() + partial_suffix;
}

ReplacedFile::ReplacedFile(const std::string& path)
    : path_{path},
      target_{follow_links(path)},
      partial_{create_partial(target_)},
      identity_{partial_} {}

ReplacedFile::~ReplacedFile() {
  if (!has_lines_) {
    remove_partial();
  }
  ::flock(partial_.number(), LOCK_UN);  // A child that is just starting has the descriptor too.
}

void ReplacedFile::write(std::string_view& lines) {
  has_lines_ = has_lines_ || !lines.empty();
  write_whole_lines(partial_, lines);
}

void ReplacedFile::conclude(bool run_succeeded, const LogSink& log) {
  if (run_succeeded) {
    replace_target();
  } else if (has_lines_) {
    log(std::format("'{}' is left as it was; what this run wrote is in '{}'", path_,
                    partial_.name()));
  } else {
    remove_partial();
    log(std::format("'{}' is left as it was", path_));
  }
}

bool ReplacedFile::partial_is_in_place() const {
  return identity_.size_at(partial_.name()).has_value();
}

void ReplacedFile::remove_partial() {
  if (partial_is_in_place()) {
    ::unlink(partial_.name().c_str());
  }
}

bool ReplacedFile::partial_is_beside_target() const {
  return partial_.name() == target_.string() + partial_suffix;
}

void ReplacedFile::replace_target() {
  if (!partial_is_in_place()) {
    throw std::runtime_error{std::format("cannot replace '{}': '{}' was removed during the run",
                                         path_, partial_.name())};
  }
  if (!partial_is_beside_target()) {
    copy_to_target();
  } else if (std::rename(partial_.name().c_str(), target_.c_str()) != 0) {
    // The target may be mounted into a container, or be another user's in a folder such as /tmp.
    if (errno != EBUSY && errno != EPERM) {
      throw_errno(std::format("rename '{}' to", partial_.name()), path_);
    }
    copy_to_target();
  }
  sync_parent_folder(target_);
}

void ReplacedFile::copy_to_target() try {
  constexpr std::size_t bytes_per_copy = std::size_t{1} << 20;
  const int create = std::filesystem::exists(target_) ? 0 : O_CREAT;  // See fs.protected_regular.
  Descriptor target = Descriptor::open(target_, O_WRONLY | O_TRUNC | create);
  for (std::uint64_t offset = 0; offset < partial_.size(); offset += bytes_per_copy) {
    const std::string bytes = partial_.read_at(offset, bytes_per_copy);
    std::string_view unwritten = bytes;
    target.write(unwritten);
  }
  target.sync();
  target.close();
  remove_partial();
} catch (const std::system_error& error) {
  throw std::runtime_error{
      std::format("{}; what this run wrote is in '{}'", error.what(), partial_.name())};
}

}  // namespace seda::builtin
