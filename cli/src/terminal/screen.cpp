#include "screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <format>

#include "seda/config/pipeline_file.hpp"
#include "seda/stages/detail/log_thread.hpp"

namespace seda::cli {
namespace {

// The cursor cannot go back above the screen, so the table must fit on it.
std::string_view fit_to_screen(std::string_view table, int terminal) {
  winsize screen{};
  const int rows =
      ::ioctl(terminal, TIOCGWINSZ, &screen) == 0 && screen.ws_row > 0 ? screen.ws_row : 24;
  std::size_t length = 0;
  for (int row = 1; row < rows && length < table.size(); ++row) {
    length = table.find('\n', length) + 1;
  }
  return table.substr(0, length);
}

}  // namespace

bool Screen::is_interactive() const {
  return ::isatty(descriptor_) == 1 && config::process_environment("TERM") != "dumb";
}

void Screen::show_table(std::string_view table) {
  redraw("", std::string{fit_to_screen(table, descriptor_)});
}

void Screen::redraw(std::string_view above, std::string table) {
  std::string out;
  if (!table_.empty()) {
    out = std::format("\x1b[{}F\x1b[J", std::ranges::count(table_, '\n'));  // Up, and erase.
  }
  out += above;
  if (!table.empty()) {
    out += std::format("\x1b[?7l{}\x1b[?7h", table);  // With no wrapping, so a line is one row.
  }
  table_ = std::move(table);
  detail::write_to_log_stream(descriptor_, out);
}

}  // namespace seda::cli
