#include "console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <format>

#include "seda/builtin/descriptor.hpp"
#include "seda/stages/text.hpp"

namespace seda::cli {
namespace {

std::string with_prefix(std::string_view message) { return std::format("seda: {}\n", message); }

bool standard_error_is_full() {
  pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  return ::poll(&stream, 1, 0) == 0;
}

}  // namespace

void print(std::string_view text) { builtin::Descriptor::open("-", O_WRONLY).write(text); }

void print_error(std::string_view text) {
  std::fputs((printable(text, "\n") + '\n').c_str(), stderr);
}

Console::Console()
    : screen_{std::make_shared<Screen>(STDERR_FILENO)},
      thread_{[screen = screen_](std::string_view line) { screen->print(with_prefix(line)); }} {}

void Console::print(std::string text) {
  thread_.post([screen = screen_, text = std::move(text)] { screen->print(text); });
}

void Console::tell(std::string_view message) { print(with_prefix(message)); }

void Console::show_progress(std::string table) {
  // Skip the table while earlier output is pending, as after Ctrl-S: tables would crowd out the
  // messages.
  if (table.empty() || thread_.flush({})) {
    thread_.post([screen = screen_, table = std::move(table)] { screen->show_table(table); });
  }
}

// On a busy machine the thread may be slow although the stream has room, so the wait is repeated.
void Console::flush(Duration max_wait) {
  constexpr int most_rounds = 10;
  for (int round = 0; round < most_rounds; ++round) {
    if (thread_.flush(max_wait) || standard_error_is_full()) {
      return;
    }
  }
}

}  // namespace seda::cli
