#include "console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>

#include "seda/builtin/descriptor.hpp"
#include "seda/config/pipeline_file.hpp"
#include "seda/stages/text.hpp"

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

void print(std::string_view text) { builtin::Descriptor::open("-", O_WRONLY).write(text); }

void complain(std::string_view text) { std::fputs((printable(text, "\n") + '\n').c_str(), stderr); }

bool Console::is_interactive() const {
  return ::isatty(::fileno(stream_)) == 1 && config::process_environment("TERM") != "dumb";
}

bool Console::is_stalled() const {
  constexpr int patience_ms = 200;
  pollfd stream{.fd = ::fileno(stream_), .events = POLLOUT, .revents = 0};
  return ::poll(&stream, 1, patience_ms) == 0;
}

void Console::print(std::string_view text) {
  const std::lock_guard lock{mutex_};
  redraw(text, table_);
}

void Console::tell(std::string_view message) { print(std::format("seda: {}\n", message)); }

void Console::show_progress(std::string_view table) {
  const std::lock_guard lock{mutex_};
  redraw("", std::string{fit_to_screen(table, ::fileno(stream_))});
}

void Console::redraw(std::string_view above, std::string table) {
  std::string out;
  if (!table_.empty()) {
    out = std::format("\x1b[{}F\x1b[J", std::ranges::count(table_, '\n'));  // Up, and erase.
  }
  out += above;
  if (!table.empty()) {
    out += std::format("\x1b[?7l{}\x1b[?7h", table);  // With no wrapping, so a line is one row.
  }
  table_ = std::move(table);
  std::fwrite(out.data(), 1, out.size(), stream_);
  std::fflush(stream_);
}

}  // namespace seda::cli
