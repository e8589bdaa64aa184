#include "file_table.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "files/checkpoint/restore.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr Duration retry_period = 1s;
// inotify usually reports a writer's close at once. This period is the fallback.
constexpr Duration writer_check_period = 10s;
// inotify reports a close a moment before the kernel counts the writer as gone.
constexpr Duration close_delay = 50ms;
constexpr std::size_t fewest_gone_remembered = 1000;

// An unended line that is longer than this is not read again at each write.
constexpr std::uint64_t long_unended_line = std::uint64_t{1} << 20;

bool is_wait_for_line_feed(TurnEnd end) {
  return end == TurnEnd::awaits_quiet || end == TurnEnd::awaits_writer ||
         end == TurnEnd::writer_unknown;
}

}  // namespace

FileTable::FileTable(const ReadContext& context, SavedBookmarks saved)
    : context_{context}, rotations_unknown_since_{saved.rotations_unknown_since} {
  files_ = restore_files(std::move(saved), context.options.paths, changed_);
  most_present_ = files_.size() - count_gone();
}

SurveyResult FileTable::survey() {
  const std::scoped_lock lock{mutex_};
  SurveyResult result = survey_files(context_, files_, changed_, rotations_unknown_since_);
  if (result.is_settled) {
    rotations_unknown_since_.reset();
  }
  for (const TrackedPtr& file : files_) {
    schedule_if_changed(file);
    report_loss(*file);
  }
  for (const std::string& message : result.unreadable) {
    reporter_.problem(message, true);
  }
  for (const std::string& message : result.not_text) {
    reporter_.problem(message, false);
  }
  if (result.is_complete) {
    forget_oldest_gone();
  }
  return result;
}

bool FileTable::refresh(const TrackedPtr& file, std::optional<bool> was_closed) try {
  const std::scoped_lock lock{mutex_};
  if (!file->status || file->misses > 0) {
    return false;
  }
  file->was_closed = was_closed.value_or(file->was_closed);
  const auto now = file->held ? status_of(*file->held) : status_of(file->location.path);
  if (!now || now->id != file->status->id || now->links != file->status->links) {
    return false;
  }
  if (now != file->status) {
    Content content{file->open(), Content::Access::file, context_.stop};
    if (content.status().id != now->id || !file->is_all_in(content)) {
      return false;
    }
    file->found_in(content);
    schedule_if_changed(file);
  } else if (file->was_closed && file->has_unread()) {
    TimePoint& due = due_.try_emplace(file, never).first->second;
    due = std::min(due, after(close_delay));
  }
  return !(file->is_only_held && file->was_closed);
} catch (const std::runtime_error&) {
  return false;
}

// Makes a file due, and holds it open, if it is new, has moved or has been written to.
void FileTable::schedule_if_changed(const TrackedPtr& file) {
  if (!std::exchange(file->has_changed, false)) {
    return;
  }
  *changed_ = true;
  const bool has_unread = file->is_input() && file->has_unread() && !file->is_refused;
  if (has_unread) {
    due_[file] = file->not_before;
  }
  if (context_.options.follow && file->is_input() && (has_unread || !file->location.packed)) {
    held_.hold(file);
  }
}

void FileTable::report_loss(TrackedFile& file) {
  const Role role = file.role;
  reporter_.loss(file);
  if (file.role != role) {
    *changed_ = true;
  }
}

std::vector<TrackedPtr> FileTable::due() {
  const std::scoped_lock lock{mutex_};
  const TimePoint now = Clock::now();
  std::vector<TrackedPtr> files;
  for (const auto& [file, time] : due_) {
    if (time <= now) {
      files.push_back(file);
    }
  }
  std::ranges::sort(files, {}, &TrackedFile::order);
  return files;
}

TimePoint FileTable::next_due() {
  const std::scoped_lock lock{mutex_};
  return std::ranges::fold_left(due_ | std::views::values, never, std::ranges::min);
}

TurnEnd FileTable::read(const TrackedPtr& file, std::size_t most_blocks) {
  std::unique_lock lock{mutex_};
  due_.erase(file);
  if (file->misses > 0) {
    return TurnEnd::end_of_text;  // The file becomes due again if it is found again.
  }
  const Turn turn{file->location.path, file->progress,  file->held,
                  file->location.id,   file->is_stream, file->was_closed};
  file->is_being_read = true;
  lock.unlock();

  const TurnResult result = take_turn(context_, turn, most_blocks);

  lock.lock();
  file->is_being_read = false;
  if (result.end == TurnEnd::end_of_text && !file->location.size && file->location.id == turn.id) {
    file->location.size = result.reached.offset;  // Only now is it known for a compressed file.
    *changed_ = true;
  }
  plan_next_turn(file, result);
  reporter_.turn(*file, result);
  report_loss(*file);
  return result.end;
}

void FileTable::plan_next_turn(const TrackedPtr& file, const TurnResult& result) {
  const auto again = [&](Duration delay) { due_.try_emplace(file, after(delay)); };
  // Each turn reads an unended line again from its start, so a long one is given a pause in
  // proportion.
  const bool is_slow = is_wait_for_line_feed(result.end) &&
                       file->location.size > result.reached.offset + long_unended_line;
  file->not_before =
      is_slow ? after(std::min<Duration>(10 * result.taken, writer_check_period)) : TimePoint{};
  switch (result.end) {
    case TurnEnd::end_of_text:
    case TurnEnd::writer_unknown:
    case TurnEnd::damaged: break;
    case TurnEnd::more:
    case TurnEnd::stopped: again({}); break;
    case TurnEnd::moved: file->status.reset(); break;  // So that the next survey looks inside it.
    case TurnEnd::refused: file->is_refused = true; break;
    case TurnEnd::awaits_quiet: again(FileReader::quiet_before_last_line / 4); break;
    case TurnEnd::awaits_writer:
    case TurnEnd::unreadable:
      if (context_.options.follow) {
        again(result.end == TurnEnd::unreadable ? retry_period : writer_check_period);
      }
      break;
  }
}

std::size_t FileTable::count_gone() const {
  return static_cast<std::size_t>(std::ranges::count_if(files_, &TrackedFile::is_gone));
}

// Remembers as many gone files as were ever present at once, in case their folder comes back.
void FileTable::forget_oldest_gone() {
  const std::size_t gone = count_gone();
  most_present_ = std::max(most_present_, files_.size() - gone);
  std::size_t surplus = gone - std::min(gone, std::max(most_present_, fewest_gone_remembered));
  std::erase_if(files_, [&](const TrackedPtr& file) {
    const bool forget = surplus > 0 && file->is_gone() && !file->is_being_read;
    surplus -= forget ? 1 : 0;
    return forget;
  });
}

std::string FileTable::log_of(const TrackedFile& file) {
  const std::scoped_lock lock{mutex_};
  return file.location.log_path;
}

std::vector<FileTable::Live> FileTable::live_files() {
  const std::scoped_lock lock{mutex_};
  std::vector<Live> live;
  for (const TrackedPtr& file : files_) {
    if (file->is_input() && file->misses == 0 && !file->location.packed) {
      live.push_back({file, file->location.path, file->location.id});
    }
  }
  return live;
}

std::optional<std::string> FileTable::unread() {
  const std::scoped_lock lock{mutex_};
  std::ranges::sort(files_, {}, &TrackedFile::order);
  std::string first;
  std::size_t count = 0;
  for (const TrackedPtr& file : files_) {
    const bool is_there = file->is_input() && file->misses == 0;
    std::optional<std::uint64_t> line = is_there ? file->progress->first_line_left() : std::nullopt;
    if (!line && due_.contains(file)) {
      line = file->progress->mark().position.line + 1;
    }
    if (line && count++ == 0) {
      first = std::format("'{}' from line {}", file->location.path, *line);
    }
  }
  if (count > 1) {
    first += std::format(", and {} more file{}", count - 1, count == 2 ? "" : "s");
  }
  return count > 0 ? std::optional{first} : std::nullopt;
}

std::optional<std::vector<Bookmark>> FileTable::changed_bookmarks() {
  if (!changed_->exchange(false)) {
    return std::nullopt;
  }
  const std::scoped_lock lock{mutex_};
  std::vector<TrackedPtr> in_order = files_;
  std::ranges::sort(in_order, {}, &TrackedFile::order);
  std::vector<Bookmark> bookmarks;
  for (const TrackedPtr& file : in_order) {
    bookmarks.push_back(file->bookmark());
    reporter_.warnings(*file);
  }
  return bookmarks;
}

void FileTable::await_receipts() {
  std::unique_lock lock{mutex_};
  const std::vector<TrackedPtr> files = files_;
  lock.unlock();
  for (const TrackedPtr& file : files) {
    file->progress->await_receipts(context_.emit.time_up());
  }
}

}  // namespace seda::builtin
