#include "file_reporter.hpp"

#include <algorithm>
#include <format>

namespace seda::builtin {

void FileReporter::problem(const std::string& message, bool may_be_transient) {
  constexpr std::size_t most_remembered = 100'000;
  if (reported_.size() >= most_remembered) {
    reported_.clear();
  }
  if (!reported_.insert(message).second) {
    return;
  }
  if (may_be_transient && context_.options.follow) {
    context_.emit.log(message + "; it is tried again");
  } else {
    context_.emit.error(message);
  }
}

// Waits until the file is not being read, since the reader may have more of it in its buffer.
void FileReporter::loss(TrackedFile& file) {
  const bool is_gone = file.is_gone();
  const std::optional<std::uint64_t> size = file.location.size;
  if (file.role != Role::input || !file.is_wanted || file.is_being_read ||
      (!is_gone && file.longest <= size.value_or(file.longest))) {
    return;
  }
  const Position mark = file.progress->mark().position;
  const std::uint64_t kept = std::max(mark.offset, is_gone ? 0 : size.value_or(0));
  const std::uint64_t lost = (file.longest - std::min(file.longest, kept)) +
                             (is_gone ? file.progress->unfinished_bytes() : 0);
  file.longest = kept;
  if (lost == 0 && size) {
    return;
  }
  if (is_gone) {
    file.role = Role::lost;
  }
  context_.emit.error(
      std::format("{} of '{}' {} lost: the file was truncated, replaced or removed with lines "
                  "still to be done, and no copy beside it has them",
                  size ? std::format("at least {} bytes", lost) : "the rest",
                  file.location.path.empty() ? file.location.log_path : file.location.path,
                  size ? "are" : "is"));
}

void FileReporter::turn(const TrackedFile& file, const TurnResult& result) {
  const std::string& path = file.location.path;
  const TurnEnd end = result.end;
  if (end == TurnEnd::unreadable || end == TurnEnd::damaged) {
    problem(result.problem, end == TurnEnd::unreadable);
  } else if (end == TurnEnd::awaits_writer && !context_.options.follow) {
    context_.emit.log(std::format(
        "the last line of '{}' is still being written, and is left for the next run", path));
  } else if (end == TurnEnd::writer_unknown) {
    problem(
        std::format("the last line of '{}' has no line feed, and waits for one: only the file's "
                    "owner can tell whether it is still being written",
                    path),
        true);
  }
}

void FileReporter::warnings(const TrackedFile& file) {
  const Progress::Warnings warnings = file.progress->take_warnings();
  if (warnings.first_failed_line) {
    context_.emit.log(std::format("the next run tries {}:{} again, since nothing read its failure",
                                  file.location.path, *warnings.first_failed_line));
  }
  if (warnings.too_many_gaps) {
    context_.emit.log(
        std::format("'{}' has more than {} gaps, so the next run also repeats good lines between "
                    "the later ones",
                    file.location.path, Progress::most_gaps));
  }
}

}  // namespace seda::builtin
