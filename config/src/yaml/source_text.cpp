#include "source_text.hpp"

#include <algorithm>

#include "seda/builtin/encoding.hpp"

namespace seda::config {

SourceText::SourceText(std::string_view bytes) {
  builtin::Decoder decoder = builtin::Decoder::for_text(bytes, "utf-8");
  text_ = decoder.decode(bytes).value_or(bytes);
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = lines_.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const Mark mark{static_cast<int>(lines_.size()), 1};
    if (!builtin::is_utf8(line) || line.contains('\0')) {
      throw ConfigError{mark, "this line is not valid UTF-8; save the file as UTF-8"};
    }
    if (const std::size_t first = line.find('\r'); first < line.size() && first + 1 < line.size()) {
      throw ConfigError{mark,
                        "a carriage return stands alone; save the file with LF or CRLF line ends"};
    }
  }
}

std::string_view SourceText::line_text(int line) const {
  return line >= 1 && line <= std::ssize(lines_) ? lines_[static_cast<std::size_t>(line - 1)] : "";
}

bool SourceText::indented_with_tab(int line) const {
  const std::string_view text = line_text(line);
  const std::size_t word = text.find_first_not_of(" \t\r");
  return word != std::string_view::npos && text[word] != '#' && text.substr(0, word).contains('\t');
}

std::string_view SourceText::from(Mark mark) const {
  const std::string_view line = line_text(mark.line);
  return line.substr(std::min(static_cast<std::size_t>(mark.column - 1), line.size()));
}

bool SourceText::opens_clipped_block(Mark mark) const {
  constexpr std::string_view space = " \t\r\n";
  const std::string_view start = from(mark);
  std::string_view rest =
      start.empty() ? start : std::string_view{start.data(), text_.data() + text_.size()};
  while (rest.starts_with('&') || rest.starts_with('!')) {  // An anchor or a tag comes first.
    const std::size_t next = rest.find_first_not_of(space, rest.find_first_of(space));
    rest.remove_prefix(std::min(next, rest.size()));
  }
  const std::string_view header = rest.substr(0, rest.find_first_of(space));
  return (header.starts_with('|') || header.starts_with('>')) && !header.contains('+') &&
         !header.contains('-');
}

int SourceText::closing_line(Mark mark) const {
  const std::string_view line = line_text(mark.line);
  const auto column = static_cast<std::size_t>(mark.column - 1);
  if (column >= line.size() || (line[column] != '"' && line[column] != '\'')) {
    return mark.line;
  }
  const char quote = line[column];
  int current = mark.line;
  for (auto at = static_cast<std::size_t>(line.data() - text_.data()) + column + 1;
       at < text_.size(); ++at) {
    const char next = text_[at + 1];
    if (quote == '"' ? text_[at] == '\\' && next != '\n' : text_[at] == quote && next == quote) {
      ++at;
    } else if (text_[at] == quote) {
      return current;
    } else if (text_[at] == '\n') {
      ++current;
    }
  }
  return 0;
}

}  // namespace seda::config
