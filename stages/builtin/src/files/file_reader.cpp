#include "file_reader.hpp"

#include <sys/ioctl.h>

#include <format>
#include <system_error>
#include <utility>

#include "seda/builtin/message.hpp"

namespace seda::builtin {
namespace {

using Fault = LineDecoder::Fault;

}  // namespace

TurnResult take_turn(const ReadContext& context, const Turn& turn, std::size_t most_blocks) try {
  const TimePoint start = Clock::now();
  FileReader reader{context, turn};
  const TurnEnd end = reader.read(most_blocks);
  return {end, reader.position(), Clock::now() - start};
} catch (const std::system_error& error) {
  if (!turn.is_stream && error.code() == std::errc::no_such_file_or_directory) {
    return {TurnEnd::moved};
  }
  return {.end = TurnEnd::unreadable, .problem = error.what()};
} catch (const std::runtime_error& error) {
  return {.end = TurnEnd::damaged, .problem = error.what()};
}

FileReader::FileReader(const ReadContext& context, const Turn& turn)
    : context_{context},
      turn_{turn},
      content_{turn.held ? turn.held : open_input(turn.path),
               turn.is_stream ? Content::Access::stream : Content::Access::file, context.stop},
      lines_{context.options.encoding, context.options.max_line, context.options.invalid},
      done_{turn.progress->sent()} {
  if (!turn.is_stream) {
    lines_.allow_hole();
  }
}

TurnEnd FileReader::read(std::size_t most_blocks) try {
  if (!is_in_its_file()) {
    return TurnEnd::moved;
  }
  turn_.progress->extend_head(content_.head());
  // A compressed file is read in one turn, since each turn would unpack it from the start.
  for (std::size_t blocks = 0;
       blocks < most_blocks || content_.is_compressed() || at_.offset <= done_.mark.position.offset;
       ++blocks) {
    if (const std::optional<TurnEnd> end = read_block()) {
      return *end;
    }
  }
  return TurnEnd::more;
} catch (const CutShort&) {
  if (const std::optional<TurnEnd> reason = reason_to_wait_for_data()) {
    return *reason;
  }
  throw;
}

// A reason to expect more of compressed data that is cut short. With none, the data is damaged.
std::optional<TurnEnd> FileReader::reason_to_wait_for_data() const {
  constexpr Duration longest_pause_of_writer = std::chrono::seconds{10};
  if (!context_.continues()) {
    return std::nullopt;
  }
  const Writer writer = writer_of(content_.file());
  const FileStatus status = status_of(content_.file());
  if (writer == Writer::some || (writer == Writer::unknown && context_.options.follow &&
                                 status.age() < longest_pause_of_writer)) {
    return TurnEnd::awaits_writer;
  }
  return status.size != content_.status().size ? std::optional{TurnEnd::more} : std::nullopt;
}

// A compressed file's content is not checked again: a survey has done that, and nobody rewrites
// such a file in place.
bool FileReader::is_in_its_file() const {
  if (turn_.is_stream) {
    return true;
  }
  return content_.status().id == turn_.id &&
         (content_.is_compressed() || content_.reopen().reaches(done_.mark));
}

// Skips forward to the next line that is not done, unless its bytes have been read already. False
// if the text ends before that line.
bool FileReader::skip_what_is_done() {
  Position next = done_.mark.position;
  if (done_.unended_line) {
    next = {*done_.unended_line, next.line - 1};
  }
  while (next_gap_ < done_.gaps.size() && done_.gaps[next_gap_].end <= at_.offset) {
    ++next_gap_;
  }
  if (next_gap_ < done_.gaps.size()) {
    next = std::min(next, done_.gaps[next_gap_].start);
  }
  if (next.offset <= content_.offset()) {
    return true;
  }
  lines_.resume(content_.head());
  at_ = next;
  return content_.skip_to(next.offset);
}

std::optional<TurnEnd> FileReader::read_block() {
  if (!skip_what_is_done()) {
    return context_.stop.stop_requested() ? TurnEnd::stopped : TurnEnd::moved;
  }
  const std::string before{content_.tail()};
  const std::uint64_t offset = content_.offset();
  const std::span<char> space = lines_.space();
  const std::string_view bytes{space.data(), content_.read(space)};
  // This comes after the read, so that bytes from after a truncation are never taken for the old
  // text's.
  if (!content_.is_intact(before, offset)) {
    return TurnEnd::moved;
  }
  lines_.add(bytes.size());

  const Progress::Block block{*turn_.progress, before, bytes, offset};
  std::optional<TurnEnd> end;
  while (!end) {
    // What has been taken from a stream cannot be read again, so it is sent on even after a stop.
    if (!turn_.is_stream && context_.stop.stop_requested()) {
      end = TurnEnd::stopped;
    } else if (const auto line = lines_.next()) {
      take(*line, true);
    } else {
      break;
    }
  }
  if (!end && bytes.empty()) {
    end = context_.stop.stop_requested() ? TurnEnd::stopped : end_text();
  }
  publish();
  if (end == TurnEnd::stopped && !has_more()) {
    end = TurnEnd::end_of_text;
  }
  return is_refused_ ? TurnEnd::refused : end;
}

// A pipe that is silent at a stop has been read as far as it goes.
bool FileReader::has_more() const {
  int waiting = 0;
  if (lines_.has_unended_line() || !turn_.is_stream) {
    return lines_.has_unended_line() || content_.is_compressed() ||
           content_.offset() < status_of(content_.file()).size;
  }
  return ::ioctl(content_.file().number(), FIONREAD, &waiting) == 0 && waiting != 0;
}

TurnEnd FileReader::end_text() {
  const bool is_new = content_.offset() > done_.mark.position.offset;
  if (const auto reason = lines_.has_unended_line() && is_new ? reason_to_wait() : std::nullopt) {
    if (*reason != TurnEnd::awaits_quiet && lines_.seems_to_end_lines_in_cr()) {
      context_.emit.log(std::format("'{}' has no line feed yet; it seems that {}", turn_.path,
                                    lines_.explain(Fault::carriage_returns)));
    }
    return *reason;
  }
  while (const auto line = lines_.next_at_end()) {
    take(*line, false);
  }
  return TurnEnd::end_of_text;
}

// Why a last line with no line feed may not be whole yet. If nothing will look at the file again,
// the line is taken as it is.
std::optional<TurnEnd> FileReader::reason_to_wait() const {
  if (!context_.continues() || content_.is_compressed()) {
    return std::nullopt;
  }
  const Writer writer = writer_of(content_.file());
  if (writer == Writer::some) {
    return TurnEnd::awaits_writer;
  }
  const FileStatus status = status_of(content_.file());
  if (writer == Writer::unknown && !turn_.was_closed && status.links > 0) {
    return TurnEnd::writer_unknown;
  }
  if (status.size != content_.offset()) {
    return TurnEnd::more;  // The writer has added its last bytes since the read, and has gone.
  }
  if (context_.options.follow && status.age() < quiet_before_last_line) {
    return TurnEnd::awaits_quiet;
  }
  return std::nullopt;
}

// A line that was sent with no line feed is sent again only if more than its ending has come since.
bool FileReader::is_done(const Progress::Line& line, std::size_t ending) {
  const std::uint64_t mark = done_.mark.position.offset;
  if (line.start.offset >= mark || line.end.offset - ending > mark) {
    return false;
  }
  while (next_gap_ < done_.gaps.size() && done_.gaps[next_gap_].end <= line.start.offset) {
    ++next_gap_;
  }
  return next_gap_ == done_.gaps.size() || done_.gaps[next_gap_].start.offset > line.start.offset;
}

void FileReader::take(LineDecoder::Line line, bool has_line_feed) {
  const Origin origin{turn_.path, at_.line + 1};
  if (line.fault == Fault::unmarked_wide) {
    // The mark stays at the top, for a run that knows the encoding.
    is_refused_ = true;
    fail(line, origin, {});
    return;
  }
  const Position end{content_.offset() - lines_.unread(), origin.line};
  const Progress::Line place{std::exchange(at_, end), end, has_line_feed};
  unpublished_ = place;
  if (is_done(place, line.ending)) {
    return;
  }
  if (end.line == 1 && lines_.has_hole()) {
    context_.emit.skip();
  }
  if (line.is_blank() && !context_.options.keep_blank) {
    context_.emit.skip();
  } else if (!context_.options.checkpoint) {
    line.fault == Fault::none ? context_.emit(text_message(line.text, origin))
                              : fail(line, origin, {});
  } else {
    const Receipt receipt = turn_.progress->send(place);
    line.fault == Fault::none ? context_.emit(text_message(line.text, origin), receipt)
                              : fail(line, origin, receipt);
  }
}

void FileReader::fail(LineDecoder::Line line, Origin origin, const Receipt& receipt) {
  std::string reason = lines_.explain(line.fault);
  if (line.fault == Fault::unmarked_wide && !context_.options.follow) {
    context_.emit.error(std::format("cannot read '{}': {}", turn_.path, reason));
    return;
  }
  Record record{origin};
  if (line.fault == Fault::undecodable) {
    record = binary_message(line.text, origin);
  } else if (line.fault == Fault::carriage_returns) {
    record = text_message(line.text, origin);
  }
  context_.emit.fail(std::move(record), std::move(reason), receipt);
}

// Lines that need no receipt cost no lock: Progress is given only the last one of each block.
void FileReader::publish() {
  if (const auto line = std::exchange(unpublished_, std::nullopt)) {
    turn_.progress->pass(*line);
  }
}

}  // namespace seda::builtin
