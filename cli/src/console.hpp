#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

namespace seda::cli {

// Standard error, with a table of progress that stays below the messages. Thread-safe.
class Console {
 public:
  // Whether a table can be redrawn in place there.
  static bool is_interactive();

  // Whether a write would wait, as on a pipe that nobody reads.
  static bool is_stalled();

  // `text` is whole lines, with no control characters but their ends.
  void print(std::string_view text);

  // Replaces the table. An empty one removes it.
  void show_progress(std::string_view table);

 private:
  void redraw(std::string_view above, std::string table);

  std::mutex mutex_;
  std::string table_;
};

}  // namespace seda::cli
