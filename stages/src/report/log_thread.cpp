#include "seda/stages/detail/log_thread.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <deque>
#include <format>
#include <mutex>
#include <system_error>
#include <utility>

#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/os/thread.hpp"
#include "seda/stages/detail/counted.hpp"

namespace seda::detail {

struct LogThread::State {
  struct Entry {
    Write write;
    std::uint64_t dropped_after = 0;
  };

  void write_all();
  void write(Entry entry) const;

  LogSink on_dropped;
  std::mutex mutex;
  scheduler::Condition idle;
  std::deque<Entry> waiting;
  bool writing = false;
};

void LogThread::State::write_all() {
  std::unique_lock lock{mutex};
  while (!waiting.empty()) {
    Entry entry = std::move(waiting.front());
    waiting.pop_front();
    lock.unlock();
    write(std::move(entry));
    lock.lock();
  }
  writing = false;
  idle.notify_all();
}

void LogThread::State::write(Entry entry) const {
  try {
    entry.write();
    if (const std::uint64_t count = entry.dropped_after; count > 0) {
      on_dropped(std::format("{} of this log dropped, since it was not being read",
                             counted(count, "line")));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so.
  }
}

LogThread::LogThread(LogSink on_dropped) : state_{std::make_shared<State>()} {
  state_->on_dropped = std::move(on_dropped);
}

LogThread::~LogThread() {
  if (thread_.joinable()) {
    flush({}) ? thread_.join() : thread_.detach();
  }
}

void LogThread::post(Write write) {
  std::unique_lock lock{state_->mutex};
  if (state_->waiting.size() == capacity) {
    ++state_->waiting.back().dropped_after;
    return;
  }
  state_->waiting.push_back({std::move(write)});
  if (std::exchange(state_->writing, true)) {
    return;
  }
  if (thread_.joinable()) {
    thread_.join();  // The old thread is done, and will not take the lock again.
  }
  try {
    thread_ = scheduler::start_thread("seda-log", [state = state_] { state->write_all(); });
  } catch (const std::system_error&) {
    lock.unlock();
    state_->write_all();
  }
}

bool LogThread::flush(Duration patience) {
  std::unique_lock lock{state_->mutex};
  return state_->idle.wait_until(lock, after(patience), [this] { return !state_->writing; });
}

void write_to_log_stream(int descriptor, std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t written = ::write(descriptor, text.data(), text.size()); written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // Another program has made the stream non-blocking.
      pollfd stream{.fd = descriptor, .events = POLLOUT, .revents = 0};
      ::poll(&stream, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace seda::detail
