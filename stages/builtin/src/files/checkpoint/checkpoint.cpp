#include "checkpoint.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <format>
#include <stdexcept>

#include "seda/builtin/write.hpp"

namespace seda::builtin {
namespace {

// For an open file description lock, which unlike flock() can be tested without being taken.
struct flock whole_file(short type) {
  struct flock range{};
  range.l_type = type;
  return range;
}

bool is_locked(const std::string& path) {
  struct flock holder = whole_file(F_WRLCK);
  return ::access(path.c_str(), R_OK) == 0 &&
         ::fcntl(Descriptor::open(path, O_RDONLY | O_NONBLOCK).number(), F_OFD_GETLK, &holder) ==
             0 &&
         holder.l_type != F_UNLCK;
}

[[noreturn]] void refuse_as_taken(const std::string& path) {
  throw std::runtime_error{std::format(
      "the checkpoint '{}' is in use by another run; stop that, or give this one its own", path)};
}

SavedBookmarks bookmarks_at(const std::string& path) {
  if (::access(path.c_str(), F_OK) != 0 && errno == ENOENT) {
    return {};
  }
  return decode_checkpoint(Descriptor::open(path, O_RDONLY | O_NONBLOCK));
}

}  // namespace

void Checkpoint::check(const std::string& path) {
  bookmarks_at(path);
  for (const std::string& written : {draft_of(path), lock_of(path)}) {
    Write::check({.path = written, .if_exists = Write::IfExists::replace});
  }
  if (is_locked(lock_of(path))) {
    refuse_as_taken(path);
  }
}

// On a file system that has no locks, the run goes on without one.
Checkpoint::Checkpoint(std::string path)
    : path_{std::move(path)},
      lock_{Descriptor::open(lock_of(path_), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK)} {
  if (const struct flock range = whole_file(F_WRLCK);
      ::fcntl(lock_.number(), F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
    refuse_as_taken(path_);
  }
}

// Closing would not release the lock while a starting child has a copy of the descriptor.
Checkpoint::~Checkpoint() {
  const struct flock range = whole_file(F_UNLCK);
  ::fcntl(lock_.number(), F_OFD_SETLK, &range);
}

SavedBookmarks Checkpoint::load() const { return bookmarks_at(path_); }

// The folder is not synced, since an older checkpoint only repeats lines.
void Checkpoint::save(const std::vector<Bookmark>& bookmarks) const {
  const std::string text = encode_checkpoint(bookmarks);
  const std::string draft = draft_of(path_);
  Descriptor file = Descriptor::open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  std::string_view unwritten = text;
  file.write(unwritten);
  file.sync();
  file.close();
  if (std::rename(draft.c_str(), path_.c_str()) != 0) {
    throw_errno("replace", path_);
  }
}

}  // namespace seda::builtin
