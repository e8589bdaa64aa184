#pragma once

#include <string>
#include <string_view>

namespace seda::cli {

// Writes to a standard stream, and keeps a table below the other text. Writes block while the
// stream is full. Not thread-safe, except for is_interactive().
class Screen {
 public:
  explicit Screen(int descriptor) : descriptor_{descriptor} {}

  // Whether the stream is a terminal on which a table can be redrawn in place.
  [[nodiscard]] bool is_interactive() const;

  // `text` is whole lines, with no control characters but their ends.
  void print(std::string_view text) { redraw(text, table_); }

  // Replaces the table. An empty one removes it.
  void show_table(std::string_view table);

 private:
  void redraw(std::string_view above, std::string table);

  const int descriptor_;
  std::string table_;
};

}  // namespace seda::cli
