#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "seda/config/problems.hpp"

namespace seda::config {

// The text of a pipeline file, for the faults that yaml-cpp misses or describes badly.
class SourceText {
 public:
  // Throws a ConfigError if the bytes are not text.
  explicit SourceText(std::string_view bytes);
  SourceText(const SourceText&) = delete;
  SourceText& operator=(const SourceText&) = delete;
  ~SourceText() = default;

  [[nodiscard]] const std::string& utf8() const { return text_; }

  // Whether a line has a tab before its first word.
  [[nodiscard]] bool indented_with_tab(int line) const;

  // The line on which the quoted scalar that opens at `mark` closes: 0 if it never does, and its
  // own line if there is no quote there.
  [[nodiscard]] int closing_line(Mark mark) const;

  // The rest of the line that `mark` is in.
  [[nodiscard]] std::string_view from(Mark mark) const;

  // Whether the scalar at `mark` is a `|` or `>` block with no `+` or `-` to say how it ends.
  [[nodiscard]] bool opens_clipped_block(Mark mark) const;

 private:
  [[nodiscard]] std::string_view line_text(int line) const;

  std::string text_;
  std::vector<std::string_view> lines_;
};

}  // namespace seda::config
