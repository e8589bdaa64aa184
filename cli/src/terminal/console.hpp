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
void complain(std::string_view text);

// Standard error during a run. Only flush() waits for it. Thread-safe.
class Console {
 public:
  Console();

  // See Screen.
  [[nodiscard]] bool is_interactive() const { return screen_->is_interactive(); }
  void print(std::string text);
  void show_progress(std::string table);

  // Prints a message in seda's own name, which needs no line end.
  void tell(std::string_view message);

  // Waits until all is written, or the stream is still full after `patience`.
  void flush(Duration patience);

 private:
  std::shared_ptr<Screen> screen_;  // The thread may outlive the console.
  detail::LogThread thread_;
};

}  // namespace seda::cli
