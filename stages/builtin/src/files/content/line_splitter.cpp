#include "seda/builtin/line_splitter.hpp"

#include <algorithm>
#include <utility>

namespace seda::builtin {

std::span<char> LineSplitter::space() {
  constexpr std::size_t block = std::size_t{128} << 10;
  if (begin_ > 0) {
    std::ranges::copy(unread(), buffer_.begin());
    end_ -= std::exchange(begin_, 0);
  }
  buffer_.resize(std::max(buffer_.size(), end_ + block));
  return {buffer_.data() + end_, block};
}

std::optional<LineSplitter::Line> LineSplitter::next(std::string_view newline) {
  const std::string_view text = unread();
  const std::size_t unit = newline.size();
  if (unit == 1) {
    if (const std::size_t found = text.find(newline.front(), searched_);
        found != std::string_view::npos) {
      return take(found, unit);
    }
    searched_ = text.size();
  }
  for (; searched_ + unit <= text.size(); searched_ += unit) {
    if (text.substr(searched_, unit) == newline) {
      return take(searched_, unit);
    }
  }
  if (searched_ > longest_line_) {
    overflowed_ = true;
    skip(std::exchange(searched_, 0));
  }
  return std::nullopt;
}

std::optional<LineSplitter::Line> LineSplitter::rest() {
  if (!has_rest()) {
    return std::nullopt;
  }
  return take(unread().size(), 0);
}

LineSplitter::Line LineSplitter::take(std::size_t length, std::size_t ending) {
  const bool too_long = std::exchange(overflowed_, false) || length > longest_line_;
  const Line line{unread().substr(0, too_long ? 0 : length), too_long};
  skip(length + ending);
  searched_ = 0;
  return line;
}

}  // namespace seda::builtin
