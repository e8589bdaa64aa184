#pragma once

#include <string>
#include <string_view>

namespace seda::cli {

// A standard stream, with a table that stays below the other text. Not thread-safe, except for
// is_interactive(). It waits while the stream takes nothing.
class Screen {
 public:
  explicit Screen(int descriptor) : descriptor_{descriptor} {}

  // Whether a table can be redrawn in place there.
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
