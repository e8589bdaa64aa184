#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "file_reader.hpp"
#include "file_reporter.hpp"
#include "files/checkpoint/checkpoint_format.hpp"
#include "files/survey/survey.hpp"
#include "files/survey/tracked_file.hpp"
#include "held_files.hpp"
#include "read_context.hpp"

namespace seda::builtin {

// The files of one `read`, and which of them are due to be read. Thread-safe: one thread reads,
// while another surveys and a third saves the checkpoint. bookmark.hpp defines the terms, and
// survey.hpp says how a survey finds the files.
class FileTable {
 public:
  // A file that may be written to.
  struct Live {
    TrackedPtr file;
    std::string path;
    FileId id;
  };

  FileTable(const ReadContext& context, SavedBookmarks saved);

  // Finds what has changed, and reports what cannot be read or has been lost.
  SurveyResult survey();

  // Updates one file that has been written to or closed. False if a whole survey is needed instead.
  bool refresh(const TrackedPtr& file, std::optional<bool> was_closed);

  // The files that are due now, in the order in which to read them.
  std::vector<TrackedPtr> due();
  TimePoint next_due();

  // Reads one turn of a file, and reports what goes wrong. Only for the source's own thread.
  TurnEnd read(const TrackedPtr& file, std::size_t most_blocks);

  [[nodiscard]] std::string log_of(const TrackedFile& file);
  std::vector<Live> live_files();
  // Where a stop has left input, such as "'a.log' from line 7, and 2 more files".
  std::optional<std::string> unread();

  // Nothing if no bookmark has changed since the last call.
  std::optional<std::vector<Bookmark>> changed_bookmarks();
  void await_receipts();

 private:
  // These need the lock.
  void schedule_if_changed(const TrackedPtr& file);
  void plan_next_turn(const TrackedPtr& file, const TurnResult& result);
  void report_loss(TrackedFile& file);
  [[nodiscard]] std::size_t count_gone() const;
  void forget_oldest_gone();

  const ReadContext& context_;
  const ChangeFlag changed_ = std::make_shared<std::atomic<bool>>(true);

  std::mutex mutex_;
  std::vector<TrackedPtr> files_;
  std::map<TrackedPtr, TimePoint> due_;
  HeldFiles held_;
  FileReporter reporter_{context_};
  std::size_t most_present_ = 0;
  std::optional<std::uint64_t> rotations_unknown_since_;
};

}  // namespace seda::builtin
