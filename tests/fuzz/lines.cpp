// An input is a line whose first three bytes choose the encoding, max_line and the size of a block,
// and then the text.

#include <algorithm>
#include <vector>

#include "stages/builtin/src/files/content/line_decoder.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using seda::builtin::LineDecoder;
using Fault = LineDecoder::Fault;

struct FoundLine {
  std::string text;
  Fault fault;
  std::size_t end;  // Where a checkpoint would go on.

  friend bool operator==(const FoundLine&, const FoundLine&) = default;
};

std::vector<FoundLine> decode_from(std::size_t offset, std::string_view bytes, std::size_t block,
                                   LineDecoder& decoder) {
  std::vector<FoundLine> found;
  const auto keep = [&](LineDecoder::Line line) {
    const bool resumable = line.fault != Fault::unmarked_wide;
    found.push_back(
        {std::string{line.text}, line.fault, resumable ? offset - decoder.unread() : 0});
  };
  while (offset < bytes.size()) {
    const std::span<char> space = decoder.space();
    const std::size_t count = bytes.copy(space.data(), std::min(block, space.size()), offset);
    decoder.add(count);
    offset += count;
    while (const auto line = decoder.next()) {
      keep(*line);
    }
  }
  while (const auto line = decoder.next_at_end()) {
    keep(*line);
  }
  return found;
}

}  // namespace

bool lines(std::string_view input) {
  constexpr std::array encodings{"utf-8",    "utf-16le", "utf-16be",
                                 "utf-32le", "latin1",   "shift_jis"};
  std::array<unsigned char, 3> choices{};
  std::ranges::copy(take_line(input).substr(0, choices.size()), choices.begin());
  const std::size_t max_line = 1U + choices[1];
  const auto decode = [&](std::size_t offset, std::size_t block) {
    LineDecoder decoder{encodings.at(choices[0] % encodings.size()), max_line};
    decoder.allow_hole();
    if (offset > 0) {
      decoder.resume(input.substr(0, offset));
    }
    return decode_from(offset, input, block, decoder);
  };

  const std::vector<FoundLine> whole = decode(0, input.size());
  require(decode(0, 1) == whole && decode(0, 2 + (choices[2] % 16U)) == whole,
          "the lines are the same however the bytes are cut");
  if (const std::size_t half = whole.size() / 2; half > 0) {
    require(std::ranges::equal(decode(whole[half - 1].end, input.size()),
                               std::span{whole}.subspan(half)),
            "going on after a line gives the lines that follow it");
  }
  for (const auto& [text, fault, end] : whole) {
    require(fault != Fault::none || (seda::builtin::is_utf8(text) && !text.contains('\n')),
            "a line is UTF-8 with no line feed");
    require(text.size() <= 3 * max_line, "max_line bounds a line");
  }
  return std::ranges::all_of(whole,
                             [](const FoundLine& line) { return line.fault == Fault::none; });
}

}  // namespace fuzz
