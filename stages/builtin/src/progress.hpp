#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "bookmark.hpp"
#include "seda/scheduler/condition.hpp"
#include "seda/stages/receipt.hpp"

namespace seda::builtin {

// Knows, for each file of a `read`, up to which line all have been acknowledged. Thread-safe.
// Its memory follows the number of lines that are in the pipeline.
class Progress : public std::enable_shared_from_this<Progress> {
  struct Entry;

 public:
  using File = std::list<Entry>::iterator;

  // Reading is to begin at the bookmark.
  File add(Bookmark start);
  void set_head(File file, Fingerprint head);

  // Each is for the next line, which stops at `end`. One that becomes no event needs no receipt.
  Receipt receipt_for_line(File file, Position end);
  void skip_line(File file, Position end);

  // The file leaves the bookmarks once nothing of it is owed, or at once if its lines are `gone`.
  void remove(File file, bool gone);

  [[nodiscard]] std::vector<Bookmark> bookmarks();

  // Each file that a failed line now holds back, once.
  std::vector<Bookmark> take_setbacks();

  void await_receipts();

 private:
  struct Entry {
    [[nodiscard]] bool is_done_with() const {
      return removed && open.empty() && (gone || !refused);
    }

    Bookmark read;                      // It is at the end of the last line that was read.
    std::list<Position> open{};         // The starts of the lines that are in the pipeline.
    std::optional<Position> refused{};  // That of the first that ended unacknowledged.
    bool has_failed = false;
    bool removed = false;
    bool gone = false;
  };

  void settle(File file, std::list<Position>::iterator line, Fate fate);

  std::mutex mutex_;
  scheduler::Condition all_settled_;
  std::list<Entry> files_;
  std::vector<Bookmark> setbacks_;
  std::size_t open_ = 0;
};

}  // namespace seda::builtin
