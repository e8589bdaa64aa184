#include "seda/builtin/read.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <stdexcept>

#include "file_table.hpp"
#include "files/checkpoint/checkpoint.hpp"
#include "follower.hpp"
#include "periodic_task.hpp"
#include "seda/builtin/inputs.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

// Repeats the survey until a rotation that is under way has ended. A longer rotation, such as a
// compression, need not be waited for, since every line stays in a known file. Returns whether any
// file is still to be classified.
bool survey_until_settled(const ReadContext& context, FileTable& files) {
  constexpr int most_surveys = TrackedFile::misses_until_gone + 2;
  const TimePoint deadline = after(3s);
  SurveyResult last = files.survey();
  for (int surveys = 1; !last.is_settled && !context.stop.stop_requested(); ++surveys) {
    const bool waits = last.awaits_truncation && !context.options.follow && Clock::now() < deadline;
    if (surveys >= most_surveys && !waits) {
      break;
    }
    scheduler::sleep_until(after(surveys < most_surveys ? 5ms : 100ms), context.stop);
    last = files.survey();
  }
  if (!context.options.follow) {
    std::ranges::for_each(last.moving,
                          [&](const std::string& message) { context.emit.error(message); });
  }
  return !last.is_settled || last.awaits_reading;
}

void read_what_is_due(const ReadContext& context, FileTable& files) {
  for (auto due = files.due(); !due.empty() && !context.stop.stop_requested(); due = files.due()) {
    for (auto file = due.begin(); file != due.end() && !context.stop.stop_requested(); ++file) {
      if (files.read(*file, std::numeric_limits<std::size_t>::max()) == TurnEnd::moved) {
        survey_until_settled(context, files);
        break;
      }
    }
  }
}

void read_to_the_end(const ReadContext& context, FileTable& files, bool has_unclassified) {
  read_what_is_due(context, files);
  if (has_unclassified && !context.stop.stop_requested()) {
    survey_until_settled(context, files);
    read_what_is_due(context, files);
  }
}

void follow(const ReadContext& context, FileTable& files, const std::stop_source& end) {
  if (find_inputs(context.options.paths).files.empty()) {
    context.emit.log(std::format("waiting for '{}'", joined(context.options.paths, "' or '")));
  }
  Follower follower{context, files};
  PeriodicTask watcher{"seda-follow", Follower::watch_period, [&] { follower.watch(); }, end};
  try {
    follower.run();
  } catch (...) {
    end.request_stop();  // Wakes the watcher.
    throw;
  }
  watcher.end();
}

// Runs `read` while the checkpoint is kept up to date, then waits for the lines in the pipeline and
// saves once more.
void with_checkpoint(const Checkpoint& checkpoint, const ReadContext& context, FileTable& files,
                     const std::stop_source& end, const std::function<void()>& read) {
  constexpr Duration period = 100ms;
  TimePoint not_before;  // Keeps the saving of a large checkpoint to about a fifth of the time.
  const auto save = [&] {
    const TimePoint start = Clock::now();
    if (const auto bookmarks = files.changed_bookmarks()) {
      checkpoint.save(*bookmarks);
      not_before = after(std::min<Duration>(4 * (Clock::now() - start), 2s));
    }
  };
  save();
  PeriodicTask saver{"seda-checkpoint", period,
                     [&] { Clock::now() >= not_before ? save() : void(); }, end};
  context.emit.resumable();
  read();
  context.emit.close();
  files.await_receipts();
  saver.end();
  save();
}

}  // namespace

std::vector<std::string> Read::files_beside(const std::string& checkpoint) {
  return {Checkpoint::draft_of(checkpoint), Checkpoint::lock_of(checkpoint)};
}

void Read::check_checkpoint(const std::string& path) { Checkpoint::check(path); }

Read::Read(Options options) : options_{std::move(options)} {
  const Decoder known{options_.encoding};
  if ((options_.follow || options_.checkpoint) && std::ranges::count(options_.paths, "-") > 0) {
    throw std::invalid_argument{"standard input can be neither followed nor resumed"};
  }
  if (options_.checkpoint) {
    check_checkpoint(*options_.checkpoint);
  }
  if (options_.follow) {
    find_inputs(options_.paths);  // Throws if a glob itself is wrong.
  } else {
    check_inputs(options_.paths);
  }
}

void Read::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const {
  const std::stop_source end;  // Fires at a stop, or if a periodic task fails.
  const std::stop_callback on_stop{stop, [&] { end.request_stop(); }};
  const ReadContext context{options_, emit, end.get_token()};
  const std::optional<Checkpoint> checkpoint{options_.checkpoint};
  FileTable files{context, checkpoint ? checkpoint->load() : SavedBookmarks{}};
  const bool has_unclassified = survey_until_settled(context, files);
  if (end.stop_requested()) {  // The survey may have been cut short.
    if (!options_.follow) {
      emit.unread(std::format("all of '{}'", joined(options_.paths, "' and '")));
    }
    return;
  }

  const auto read = [&] {
    options_.follow ? follow(context, files, end)
                    : read_to_the_end(context, files, has_unclassified);
  };
  checkpoint ? with_checkpoint(*checkpoint, context, files, end, read) : read();
  if (const auto unread = options_.follow ? std::nullopt : files.unread()) {
    emit.unread(*unread);
  }
}

}  // namespace seda::builtin
