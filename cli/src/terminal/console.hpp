#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "screen.hpp"
#include "seda/stages/detail/log_thread.hpp"

namespace seda::cli {

// Writes to standard output, or throws std::system_error.
void print(std::string_view text);

// Writes lines to standard error, with other control characters spelled out.
void print_error(std::string_view text);

// Writes to standard error during a run, on a thread of its own, so that only flush() can block.
// Thread-safe.
class Console {
 public:
  Console();

  // See Screen.
  [[nodiscard]] bool is_interactive() const { return screen_->is_interactive(); }
  void print(std::string text);
  void show_progress(std::string table);

  // Prints "seda: MESSAGE" and a line feed.
  void tell(std::string_view message);

  // Waits until all is written, or the stream is still full after `max_wait`.
  void flush(Duration max_wait);

 private:
  std::shared_ptr<Screen> screen_;  // The thread may outlive the console.
  detail::LogThread thread_;
};

}  // namespace seda::cli
