#pragma once

#include <memory>
#include <optional>

#include "files/checkpoint/bookmark.hpp"
#include "files/checkpoint/progress.hpp"
#include "files/content/content.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// One text that a `read` knows, in whichever file it is now. See bookmark.hpp for the terms. The
// FileTable's lock guards every member but `progress`, which is thread-safe.
struct TrackedFile {
  static constexpr int misses_until_gone = 10;  // At most. See Absences.

  TrackedFile(Bookmark bookmark, ChangeFlag changed);

  [[nodiscard]] Bookmark bookmark() const;
  [[nodiscard]] bool is_input() const { return role == Role::input || role == Role::lost; }
  [[nodiscard]] bool is_gone() const { return misses >= misses_until_gone; }
  [[nodiscard]] bool has_unread() const;

  // Through the held descriptor, if there is one.
  [[nodiscard]] std::shared_ptr<Descriptor> open() const;

  // Whether `content`, which has not been read from, is this text with nothing taken off its end.
  [[nodiscard]] bool is_all_in(Content& content) const;

  // Notes that the text is in `content`, which has not been read past the mark.
  void found_in(Content& content);

  Location location;
  Role role;
  std::shared_ptr<Progress> progress;

  std::uint64_t order = 0;           // Files are read in this order.
  std::optional<FileStatus> status;  // The file's, when it was last found to hold the text.
  int misses = 0;                    // How many surveys in a row have not found it.
  std::uint64_t folder_changed = 0;  // The folder's modification time at the last miss.
  std::uint64_t longest = 0;         // The most bytes that the text has been seen to have.
  TimePoint not_before;              // The earliest time for the next turn.

  // Kept open, so that it can be read to its end if it is deleted or moved away.
  std::shared_ptr<Descriptor> held;
  bool is_only_held = false;  // The file is deleted, and only `held` leads to it.

  bool is_wanted = true;     // False if it comes from the checkpoint of a run with other paths.
  bool is_stream = false;    // It can be read only once, as a pipe can.
  bool has_changed = false;  // It is new, has moved or has grown, and is yet to be made due.
  bool is_being_read = false;
  bool was_closed = false;  // A writer has closed it, with no write since.
  bool is_refused = false;  // It is not text in the encoding.
};

using TrackedPtr = std::shared_ptr<TrackedFile>;

}  // namespace seda::builtin
