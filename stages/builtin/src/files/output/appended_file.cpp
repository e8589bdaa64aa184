#include "appended_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "output_rotation.hpp"
#include "write_intent.hpp"

namespace seda::builtin {
namespace {

// The size of a file grows while a write is under way, so a line may only seem to be unfinished.
constexpr std::chrono::milliseconds time_to_finish_line{50};

// Each run holds a shared lock on the files that it appends to. Returns whether no other run does.
bool join_writers(const Descriptor& file) {
  const bool alone = ::flock(file.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  ::flock(file.number(), LOCK_SH | LOCK_NB);
  return alone;
}

}  // namespace

AppendedFile::AppendedFile(const Write::Options& options)
    : path_{options.path},
      notes_intent_{options.if_exists == Write::IfExists::append},
      remembers_{notes_intent_ || options.endless},
      holds_old_results_{options.if_exists == Write::IfExists::truncate},
      file_{Descriptor::open(path_, O_WRONLY | O_CREAT | O_APPEND)},
      identity_{file_} {}

void AppendedFile::write(std::string_view& lines) {
  while (!lines.empty()) {
    const std::string_view attempted = lines;
    write_at_end(prepare(), lines);
    if (const std::optional<std::uint64_t> size = identity_.size_at(path_); !size) {
      lines = attempted;
      lines.remove_prefix(bytes_that_survive_rotation(file_, attempted));
    } else if (remembers_) {
      remember(attempted, *size);
    }
  }
}

// Records lines that have just been written, after which the file had `size` bytes. Writes again
// what a `copytruncate` has lost.
void AppendedFile::remember(std::string_view lines, std::uint64_t size) {
  const std::uint64_t offset = (size == end_ ? size : end_of_last_write(file_)) - lines.size();
  // The truncation may have come just before the write, or just after it.
  const std::string missing = offset < recent_.end() ? recent_.take_missing_from_copy(path_) : "";
  recent_.add(offset, lines);
  restore_if_truncated(size);
  std::string_view unwritten = missing;
  write(unwritten);
}

void AppendedFile::restore_if_truncated(std::uint64_t size) {
  if (size < recent_.end()) {
    const std::string missing = recent_.take_missing_from_copy(path_);
    std::string_view unwritten = missing;
    write(unwritten);
  }
}

// Makes `file_` the file at the path, with no unfinished line at its end. Returns its size.
std::uint64_t AppendedFile::prepare() {
  const std::optional<std::uint64_t> size = identity_.size_at(path_);
  if (size && size == end_) [[likely]] {
    return *size;
  }
  size ? restore_if_truncated(*size) : reopen();
  if (std::exchange(holds_old_results_, false)) {
    file_.truncate(0);
  }
  end_last_line(!end_ && join_writers(file_));
  return file_.size();
}

void AppendedFile::reopen() {
  file_.sync();  // The current batch may have begun in this file.
  clear_write_intent(file_);
  file_ = open_after_rotation(path_);
  identity_ = FileIdentity{file_};
  end_.reset();
  recent_.clear();
  folder_synced_ = false;
}

// Mends a last line that has no line feed. It is removed if `may_remove` and it is a torn write of
// seda's. Otherwise it gets a line feed.
void AppendedFile::end_last_line(bool may_remove) {
  const std::uint64_t size = file_.size();
  const int number = size > 0 ? ::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (number < 0) {
    return;  // We may have no permission to read the file.
  }
  const Descriptor content{number, path_};
  if (FileIdentity{content} != identity_ || content.read_at(size - 1, 1) == "\n" ||
      poll_for(time_to_finish_line, [&] { return file_.size() != size; })) {
    return;
  }
  if (may_remove && ends_inside_intended_write(content)) {
    file_.truncate(content.start_of_line(size));
    clear_write_intent(file_);
  } else {
    std::string_view line_feed = "\n";
    file_.write(line_feed);
  }
}

void AppendedFile::write_at_end(std::uint64_t size, std::string_view& lines) try {
  end_ = size + lines.size();
  if (notes_intent_) {
    note_write_intent(file_, size, lines);
  }
  write_whole_lines(file_, lines);
} catch (const std::system_error&) {
  clear_write_intent(file_);
  throw;
}

void AppendedFile::sync() {
  file_.sync();
  if (!std::exchange(folder_synced_, true)) {
    sync_parent_folder(follow_links(path_));
  }
}

void AppendedFile::flush() {
  if (const std::uint64_t size = file_.size(); size < recent_.end()) {
    restore_if_truncated(size);
    sync();
  }
  if (end_) {
    clear_write_intent(file_);
  } else if (!holds_old_results_) {
    end_last_line(join_writers(file_));
  }
  file_.close();
}

// A run that succeeds without writing a line still replaces the old results, with nothing.
void AppendedFile::conclude(bool run_succeeded, const LogSink& /*log*/) {
  if (run_succeeded && holds_old_results_ && identity_.size_at(path_) > 0) {
    Descriptor::open(path_, O_WRONLY | O_TRUNC).close();
  }
}

}  // namespace seda::builtin
