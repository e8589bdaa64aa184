#include "input_watch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <format>
#include <fstream>
#include <iterator>
#include <ranges>
#include <span>
#include <sstream>
#include <vector>

namespace seda::builtin {
namespace {

// The calls that read the descriptor in their first argument.
constexpr auto reading_calls = std::to_array<long>({SYS_read, SYS_readv, SYS_splice, SYS_tee});

// Newer architectures have only the newer of these calls.
constexpr auto epoll_calls = std::to_array<long>({
#ifdef SYS_epoll_wait
    SYS_epoll_wait,
#endif
    SYS_epoll_pwait, SYS_epoll_pwait2});

// The calls that wait for descriptors which /proc does not list.
constexpr auto polling_calls = std::to_array<long>({
#ifdef SYS_poll
    SYS_poll, SYS_select,
#endif
    SYS_ppoll, SYS_pselect6, SYS_io_uring_enter});

// Empty if the file is gone or forbidden.
std::string proc_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return std::move(text).str();
}

// A /proc that was mounted for another PID namespace has other processes under our numbers.
bool proc_is_usable() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self", error) == std::to_string(::getpid()) &&
         std::filesystem::exists("/proc/thread-self/children", error);
}

// The folders in /proc of the threads of a process and of its descendants.
std::vector<std::string> threads_under(pid_t root) {
  constexpr std::size_t most_threads = 1024;
  std::vector<std::string> threads;
  for (std::vector pending{root}; !pending.empty() && threads.size() < most_threads;) {
    const std::size_t known = threads.size();
    std::error_code gone;
    for (std::filesystem::directory_iterator task{std::format("/proc/{}/task", pending.back()),
                                                  gone};
         task != end(task); task.increment(gone)) {
      threads.push_back(task->path());
    }
    pending.pop_back();
    for (const std::string& thread : std::span{threads}.subspan(known)) {
      std::istringstream children{proc_text(thread + "/children")};
      std::copy(std::istream_iterator<pid_t>{children}, {}, std::back_inserter(pending));
    }
  }
  return threads;
}

enum class ThreadState : std::uint8_t { ended, running, hidden, asleep, polling };

struct ThreadSight {
  ThreadState state = ThreadState::ended;
  std::string folder{};
  std::string call{};          // Its number and first argument, as the `syscall` file spells them.
  std::vector<ino_t> pipes{};  // That it is known to wait for.
};

// Zero unless the descriptor is a pipe.
ino_t pipe_at(const std::string& thread, unsigned long descriptor) {
  struct stat file{};
  const bool found = ::stat(std::format("{}/fd/{}", thread, descriptor).c_str(), &file) == 0;
  return found && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

std::vector<ino_t> watched_by_epoll(const std::string& thread, unsigned long descriptor) {
  constexpr std::string_view label = "ino:";  // As in "tfd: 0 events: 19 ... ino:61af sdev:7".
  std::vector<ino_t> inodes;
  std::istringstream words{proc_text(std::format("{}/fdinfo/{}", thread, descriptor))};
  for (std::string word; words >> word;) {
    if (word.starts_with(label) && word != label) {
      inodes.push_back(std::stoull(word.substr(label.size()), nullptr, 16));
    }
  }
  return inodes;
}

ThreadSight look_at(const std::string& thread) {
  const std::string call = proc_text(thread + "/syscall");  // "NUMBER 0xARGUMENT ..."
  const std::string status = proc_text(thread + "/stat");   // "ID (NAME) STATE ..."
  const char letter = status.empty() ? 'X' : status.at(status.rfind(") ") + 2);
  if (letter == 'X' || letter == 'Z') {
    return {};
  }
  if (letter != 'S' || call.starts_with("running")) {
    return {ThreadState::running};
  }
  if (call.empty()) {
    return {ThreadState::hidden};  // As a setuid program is.
  }
  ThreadSight sight{ThreadState::asleep, thread,
                    call.substr(0, call.find(' ', call.find(' ') + 1) + 1)};
  long number = -1;
  unsigned long argument = 0;
  std::istringstream{call} >> number >> std::hex >> argument;
  if (std::ranges::contains(reading_calls, number)) {
    sight.pipes = {pipe_at(thread, argument)};
  } else if (std::ranges::contains(epoll_calls, number)) {
    sight.pipes = watched_by_epoll(thread, argument);
  } else if (std::ranges::contains(polling_calls, number) && argument != 0) {
    sight.state = ThreadState::polling;
  }
  return sight;
}

// A thread that polls is taken for the reader only if nothing else is going on.
auto find_reader(std::vector<ThreadSight>& threads, ino_t pipe) {
  const auto reader = std::ranges::find_if(threads, [&](const ThreadSight& thread) {
    return std::ranges::contains(thread.pipes, pipe);
  });
  if (reader != threads.end() ||
      std::ranges::contains(threads, ThreadState::running, &ThreadSight::state)) {
    return reader;
  }
  return std::ranges::find(threads, ThreadState::polling, &ThreadSight::state);
}

}  // namespace

InputWatch::Sight InputWatch::search() {
  static const bool usable = proc_is_usable();
  if (!usable) {
    return Sight::unknown;
  }
  readers_.clear();
  auto threads =
      threads_under(child_) | std::views::transform(look_at) | std::ranges::to<std::vector>();
  const auto any = [&](ThreadState state) {
    return std::ranges::contains(threads, state, &ThreadSight::state);
  };
  std::vector<Reader> chain;
  for (ino_t pipe = pipes_.input; pipe != 0 && pipe != pipes_.output && pipe != pipes_.errors;) {
    const auto reader = find_reader(threads, pipe);
    if (reader == threads.end()) {
      const bool in_view = any(ThreadState::asleep) && !any(ThreadState::hidden);
      return in_view || any(ThreadState::running) ? Sight::busy : Sight::unknown;
    }
    const int file = ::open((reader->folder + "/syscall").c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
      return errno == ENOENT || errno == ESRCH ? Sight::busy : Sight::unknown;
    }
    chain.push_back({{file, reader->folder}, reader->call});
    pipe = pipe_at(reader->folder, STDOUT_FILENO);
    threads.erase(reader);
  }
  readers_ = std::move(chain);
  return waits_again() ? Sight::waiting : Sight::busy;
}

bool InputWatch::waits_again() const {
  return !readers_.empty() && std::ranges::all_of(readers_, [](const Reader& reader) {
    std::array<char, 32> start{};
    return ::pread(reader.syscall_file.number(), start.data(), start.size(), 0) > 0 &&
           std::string_view{start}.starts_with(reader.call);
  });
}

}  // namespace seda::builtin
