#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "bookmark.hpp"
#include "seda/scheduler/os/condition.hpp"
#include "seda/stages/receipt.hpp"

namespace seda::builtin {

// Set by whatever changes a bookmark, and cleared when the checkpoint is saved.
using ChangeFlag = std::shared_ptr<std::atomic<bool>>;

// Knows which lines of one text are done. Thread-safe.
//
// The mark moves with the reader. A line before it is a gap from when it is sent until it is
// acknowledged, so a line that is slow or fails holds back no other.
class Progress : public std::enable_shared_from_this<Progress> {
 public:
  // Past this many, a new gap is joined to the one before it, and the lines between them come
  // again.
  static constexpr std::size_t most_gaps = 100'000;

  struct Line {
    Position start;
    Position end;
    bool has_line_feed = true;
  };

  // Lends the bytes that the next lines end in, so that the mark's tail can be worked out at any
  // time.
  class Block {
   public:
    // `before` has the last bytes before `bytes`, which start at `offset` of the text.
    Block(Progress& progress, std::string_view before, std::string_view bytes,
          std::uint64_t offset);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

   private:
    friend Progress;

    Progress& progress_;
    std::string_view before_;
    std::string_view bytes_;
    std::uint64_t offset_;
  };

  struct Setbacks {
    std::optional<std::uint64_t> first_failed_line;  // Nothing read its failure.
    bool too_many_gaps = false;
  };

  Progress(Done done, ChangeFlag changed);

  // For the reader, with a Block. A line that needs no acknowledgement is passed.
  Receipt send(Line line);
  void pass(Line line);

  // Takes `head` if it is longer than the mark's, and agrees with it.
  void extend_head(std::string_view head);

  // For a mark that was saved without these.
  void complete_mark(Fingerprint tail, std::optional<std::uint64_t> unended_line);

  // The text has turned out to end at `end`, before the mark.
  void cut_to(const TextMark& end);

  [[nodiscard]] TextMark mark();
  // As a checkpoint has it: every line that is not yet acknowledged is in a gap.
  [[nodiscard]] Done acknowledged();
  // As the reader sees it: only those gaps are there that this run has not yet sent again.
  [[nodiscard]] Done sent();
  [[nodiscard]] bool has_gaps_to_send();

  // How many bytes before the mark are in lines that only a later run can mend.
  [[nodiscard]] std::uint64_t owed_bytes();
  // The number of the first line before the mark that a stop has left.
  [[nodiscard]] std::optional<std::uint64_t> first_line_left();
  // Each is returned once.
  Setbacks take_setbacks();

  // The lines that are still in the pipeline when the time is up count as left by the stop.
  void await_receipts(const std::stop_token& time_up);

 private:
  // These need the lock.
  void advance(Line line);
  void update_tail();
  void owe(Gap gap);
  void note_change();

  void settle(std::list<Gap>::iterator line, Fate fate);

  std::mutex mutex_;
  scheduler::Condition all_settled_;
  TextMark mark_;
  std::optional<std::uint64_t> unended_line_;
  const Block* block_ = nullptr;
  bool tail_is_stale_ = false;

  std::list<Gap> to_send_;             // From an earlier run.
  std::list<Gap> in_pipeline_;         // One for each line.
  std::map<std::uint64_t, Gap> owed_;  // Failed or abandoned in this run, by their ends.

  std::optional<std::uint64_t> first_abandoned_;
  Setbacks setbacks_;
  bool has_failed_ = false;
  bool has_overflowed_ = false;
  const ChangeFlag changed_;
};

}  // namespace seda::builtin
