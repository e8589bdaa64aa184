#include "journal.hpp"

#include <cstdio>
#include <format>

namespace seda::detail {
namespace {

LogSink sink_or_standard_error(LogSink sink, std::function<void()> enter_thread) {
  if (!sink) {
    return [](std::string_view line) {
      write_to_log_stream(::fileno(stderr), std::format("seda: {}\n", line));
    };
  }
  return [sink = std::move(sink), enter_thread = std::move(enter_thread)](std::string_view line) {
    enter_thread();
    sink(line);
  };
}

}  // namespace

Journal::Journal(LogSink sink, std::function<void()> enter_thread)
    : has_own_sink_{sink != nullptr},
      sink_{std::make_shared<LogSink>(
          sink_or_standard_error(std::move(sink), std::move(enter_thread)))},
      thread_{[sink = sink_](std::string_view line) { (*sink)(line); }} {}

void Journal::log(std::string_view message) noexcept {
  try {
    thread_.post([sink = sink_, line = printable(message)] { (*sink)(line); });
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so.
  }
}

void Journal::join() {
  if (has_own_sink_) {
    flush(Duration::max());
  }
}

void Journal::add_error(const std::string& message) {
  {
    const std::scoped_lock lock{errors_mutex_};
    errors_.push_back(message);
  }
  log(message);
}

std::vector<std::string> Journal::errors() {
  const std::scoped_lock lock{errors_mutex_};
  return errors_;
}

}  // namespace seda::detail
