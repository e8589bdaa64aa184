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

// Tracks which lines of one text are done. Thread-safe. See bookmark.hpp for the terms.
//
// The mark moves with the reader. A line before it is a gap from when it is sent until it is
// acknowledged, so a line that is slow or fails holds back no other.
class Progress : public std::enable_shared_from_this<Progress> {
 public:
  // Past this many gaps, a new one is joined to the one before it, and the next run repeats the
  // good lines between them.
  static constexpr std::size_t most_gaps = 100'000;

  struct Line {
    Position start;
    Position end;
    bool has_line_feed = true;
  };

  // Lends Progress the bytes that the reader is working through, so that the mark's tail can be
  // computed on demand instead of for each line.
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

  struct Warnings {
    std::optional<std::uint64_t> first_failed_line;  // Its failure was not read by any stage.
    bool too_many_gaps = false;
  };

  Progress(Done done, ChangeFlag changed);

  // For the reader, while a Block is alive. send() is for a line that awaits acknowledgement, and
  // pass() for one that does not.
  Receipt send(Line line);
  void pass(Line line);

  // Takes `head` if it is longer than the mark's, and agrees with it.
  void extend_head(std::string_view head);

  // For a mark from a version 1 checkpoint, which saved neither value.
  void complete_mark(Fingerprint tail, std::optional<std::uint64_t> unended_line);

  // The text has turned out to end at `end`, before the mark.
  void cut_to(const TextMark& end);

  [[nodiscard]] TextMark mark();
  // What is done as a checkpoint records it: every line that is not yet acknowledged is in a gap.
  [[nodiscard]] Done acknowledged();
  // What is done as the reader sees it: the only gaps are those of earlier runs that this run has
  // not yet sent again.
  [[nodiscard]] Done sent();
  [[nodiscard]] bool has_gaps_to_send();

  // How many bytes before the mark are in lines that failed, were abandoned or await sending again.
  [[nodiscard]] std::uint64_t unfinished_bytes();
  // The number of the first line before the mark that a stop has left unhandled.
  [[nodiscard]] std::optional<std::uint64_t> first_line_left();
  // Each warning is returned once.
  Warnings take_warnings();

  // Waits for the lines that are in the pipeline. Those still there when `time_up` fires count as
  // left by the stop.
  void await_receipts(const std::stop_token& time_up);

 private:
  // These need the lock.
  void advance(Line line);
  void update_tail();
  void leave_for_next_run(Gap gap);
  void note_change();

  void on_receipt(std::list<Gap>::iterator line, Fate fate);

  std::mutex mutex_;
  scheduler::Condition pipeline_empty_;
  TextMark mark_;
  std::optional<std::uint64_t> unended_line_;
  const Block* block_ = nullptr;
  bool tail_is_stale_ = false;

  std::list<Gap> to_send_;                     // Gaps from an earlier run.
  std::list<Gap> in_pipeline_;                 // One for each line.
  std::map<std::uint64_t, Gap> for_next_run_;  // Failed or abandoned in this run, by their ends.

  std::optional<std::uint64_t> first_abandoned_;
  Warnings warnings_;
  bool has_failed_ = false;
  bool has_overflowed_ = false;
  const ChangeFlag changed_;
};

}  // namespace seda::builtin
