#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "files/checkpoint/progress.hpp"
#include "files/content/content.hpp"
#include "files/content/line_decoder.hpp"
#include "read_context.hpp"

namespace seda::builtin {

// A turn is one spell of reading one file. This is a copy of what the turn needs, so that it can
// run without the FileTable's lock.
struct Turn {
  std::string path;
  std::shared_ptr<Progress> progress;
  std::shared_ptr<Descriptor> held;  // If null, the path is opened.
  FileId id;
  bool is_stream = false;
  bool was_closed = false;  // See TrackedFile.
};

enum class TurnEnd : std::uint8_t {
  end_of_text,
  more,            // The turn has used up its blocks.
  stopped,         // A stop came, and there was or may have been more to read.
  moved,           // The text is no longer in this file.
  awaits_quiet,    // The last line has no line feed, and has only just been written.
  awaits_writer,   // The last line has no line feed, and a process has the file open for writing.
  writer_unknown,  // The last line has no line feed, and the kernel does not say if more may come.
  refused,         // The file is not text in the encoding.
  unreadable,      // The system gave an error, which may be transient.
  damaged,         // The compressed data is damaged.
};

struct TurnResult {
  TurnEnd end;
  Position reached{};  // Where the next line starts.
  Duration taken{};
  std::string problem{};  // For `unreadable` and `damaged`.
};

// Reads about `most_blocks` blocks of a file, or all of a compressed one.
TurnResult take_turn(const ReadContext& context, const Turn& turn, std::size_t most_blocks);

// Turns the lines of a file that are not yet done into events. Not thread-safe. It lasts for one
// turn, so a file that is idle needs no buffer.
class FileReader {
 public:
  // A program that opens its file for each piece of a line has this long for the next piece.
  static constexpr Duration quiet_before_last_line = std::chrono::seconds{1};

  // Each throws std::runtime_error, naming the file, if it cannot be read.
  FileReader(const ReadContext& context, const Turn& turn);
  TurnEnd read(std::size_t most_blocks);

  [[nodiscard]] Position position() const { return at_; }

 private:
  [[nodiscard]] bool is_in_its_file() const;
  bool skip_what_is_done();
  std::optional<TurnEnd> read_block();
  TurnEnd end_text();
  [[nodiscard]] std::optional<TurnEnd> reason_to_wait() const;
  [[nodiscard]] std::optional<TurnEnd> reason_to_wait_for_data() const;
  [[nodiscard]] bool has_more() const;

  void take(LineDecoder::Line line, bool has_line_feed);
  bool is_done(const Progress::Line& line, std::size_t ending);
  void fail(LineDecoder::Line line, Origin origin, const Receipt& receipt);
  void publish();

  const ReadContext& context_;
  const Turn& turn_;
  Content content_;
  LineDecoder lines_;
  const Done done_;                            // At the start of the turn.
  std::size_t next_gap_ = 0;                   // The first gap of `done_` not yet passed.
  Position at_;                                // Where the next line starts.
  std::optional<Progress::Line> unpublished_;  // The last line not yet given to Progress.
  bool is_refused_ = false;
};

}  // namespace seda::builtin
