#include "line_decoder.hpp"

#include <algorithm>
#include <format>

namespace seda::builtin {
namespace {

// A carriage return takes up to this many bytes, and does not count towards `max_line`.
constexpr std::size_t widest_code_unit = 4;

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

}  // namespace

LineDecoder::LineDecoder(const std::string& encoding, std::size_t max_line, Invalid invalid)
    : max_line_{max_line},
      invalid_{invalid},
      lines_{max_line + widest_code_unit},
      decoder_{encoding} {}

void LineDecoder::resume(std::string_view head) {
  decoder_ = Decoder::for_text(head, decoder_.encoding());
  lines_.clear();
  state_ = State::later_lines;
}

std::optional<LineDecoder::Line> LineDecoder::next() {
  if (state_ == State::before_text) {
    skip_hole();
    if (unread() < 2 || Decoder::could_become_mark(lines_.unread())) {
      return std::nullopt;
    }
    if (const auto refusal = begin()) {
      return refusal;
    }
  }
  if (state_ == State::refused) {
    lines_.skip(unread());
  }
  const auto line = lines_.next(decoder_.newline());
  if (!line) {
    return std::nullopt;
  }
  state_ = State::later_lines;
  return decode(*line, decoder_.newline().size());
}

std::optional<LineDecoder::Line> LineDecoder::next_at_end() {
  if (const auto refusal = state_ == State::before_text ? begin() : std::nullopt) {
    return refusal;
  }
  if (const auto line = next()) {
    return line;
  }
  const auto rest = lines_.rest();
  if (!rest) {
    return std::nullopt;
  }
  Line line = decode(*rest, 0);
  if (state_ == State::first_line && line.fault == Fault::none && line.text.contains('\r')) {
    line.fault = Fault::carriage_returns;
  }
  return line;
}

void LineDecoder::skip_hole() {
  const std::string_view bytes = lines_.unread();
  has_hole_ =
      has_hole_ || (allows_hole_ && bytes.starts_with(std::string_view{"\0\0", 2}) &&
                    !Decoder::could_become_mark(bytes) && !Decoder::starts_with_mark(bytes));
  if (has_hole_) {
    lines_.skip(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

bool LineDecoder::seems_to_end_lines_in_cr() const {
  return state_ == State::first_line && std::ranges::count(lines_.unread(), '\r') > 1;
}

// Chooses the encoding by the first bytes. Returns a line only to refuse the text.
std::optional<LineDecoder::Line> LineDecoder::begin() {
  std::string_view text = lines_.unread();
  decoder_ = Decoder::for_text(text, decoder_.encoding());
  const std::size_t mark = unread() - text.size();
  lines_.skip(mark);
  // UTF-16 with no mark would pass as UTF-8, with every other character a NUL.
  if (mark == 0 && decoder_.newline().size() == 1 && text.size() >= 2 &&
      (text[0] == 0) != (text[1] == 0)) {
    state_ = State::refused;
    return Line{{}, Fault::unmarked_wide};
  }
  state_ = State::first_line;
  return std::nullopt;
}

LineDecoder::Line LineDecoder::decode(LineSplitter::Line line, std::size_t ending) {
  std::optional<std::string_view> text = decoder_.decode(line.bytes);
  if (!text && invalid_ == Invalid::replace) {
    text = decoder_.repair(line.bytes);
  }
  std::size_t length = line.bytes.size();
  if (text && text->ends_with('\r')) {
    text->remove_suffix(1);
    length -= decoder_.newline().size();
    ending += decoder_.newline().size();
  }
  if (line.too_long || length > max_line_) {
    return {{}, Fault::too_long, ending};
  }
  if (!text) {
    return {line.bytes, Fault::undecodable, ending};
  }
  if (text->starts_with(utf8_mark)) {
    text->remove_prefix(utf8_mark.size());  // As where files have been concatenated.
  }
  return {*text, Fault::none, ending};
}

std::string LineDecoder::explain(Fault fault) const {
  constexpr std::string_view conversion = R"(convert it to LF, as with `tr '\r' '\n'`)";
  switch (fault) {
    case Fault::too_long:
      return std::format("the line is longer than max_line ({} bytes){}", max_line_,
                         state_ == State::first_line
                             ? std::format("; if the file's lines end in CR alone, {}", conversion)
                             : "");
    case Fault::undecodable:
      return std::format(
          "the line is not valid {}; set `encoding` to that of the file, or `invalid: replace`",
          decoder_.encoding());
    case Fault::carriage_returns:
      return std::format("the file's lines end in CR alone; {}", conversion);
    case Fault::unmarked_wide:
      return std::format(
          "the file does not start like {} text; set `encoding`, perhaps to utf-16le",
          decoder_.encoding());
    case Fault::none: break;
  }
  return "";
}

}  // namespace seda::builtin
