#include "thread_snapshot.hpp"

#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <sstream>

namespace seda::builtin {
namespace {

using Inodes = std::vector<ino_t>;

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

std::vector<std::string> thread_folders_under(pid_t root) {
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

// Fills `copy` from a thread's memory, which takes the same permission as its `syscall` file.
template <class T>
bool copy_argument(const std::string& folder, std::uint64_t address, std::span<T> copy) {
  std::ifstream memory;
  // A buffer would read ahead, into pages that may not exist.
  memory.rdbuf()->pubsetbuf(nullptr, 0);
  memory.open(folder + "/mem");
  memory.seekg(static_cast<std::streamoff>(address));
  memory.read(reinterpret_cast<char*>(copy.data()), std::ssize(std::as_bytes(copy)));
  return memory.good();
}

std::optional<Inodes> watched_by_poll(const std::string& folder, std::uint64_t address,
                                      std::uint64_t count) {
  std::vector<pollfd> entries(std::min<std::uint64_t>(count, FD_SETSIZE));
  if (!copy_argument(folder, address, std::span{entries})) {
    return std::nullopt;
  }
  Inodes inodes;
  for (const pollfd& entry : entries) {
    if (entry.fd >= 0 && (entry.events & POLLIN) != 0) {
      inodes.push_back(pipe_at(folder, static_cast<std::uint64_t>(entry.fd)));
    }
  }
  return inodes;
}

std::optional<Inodes> watched_by_select(const std::string& folder, std::uint64_t count,
                                        std::uint64_t address) {
  count = address == 0 ? 0 : std::min<std::uint64_t>(count, FD_SETSIZE);
  fd_set set{};
  if (!copy_argument(folder, address,
                     std::span{set.fds_bits}.first((count + NFDBITS - 1) / NFDBITS))) {
    return std::nullopt;
  }
  Inodes inodes;
  for (std::uint64_t descriptor = 0; descriptor < count; ++descriptor) {
    if (FD_ISSET(descriptor, &set)) {
      inodes.push_back(pipe_at(folder, descriptor));
    }
  }
  return inodes;
}

Inodes watched_by_epoll(const std::string& folder, std::uint64_t descriptor) {
  constexpr std::string_view label = "ino:";  // As in "tfd: 0 events: 19 ... ino:61af sdev:7".
  Inodes inodes;
  std::istringstream words{proc_text(std::format("{}/fdinfo/{}", folder, descriptor))};
  for (std::string word; words >> word;) {
    if (word.starts_with(label) && word != label) {
      inodes.push_back(std::stoull(word.substr(label.size()), nullptr, 16));
    }
  }
  return inodes;
}

// For a thread that sleeps in `call`, which reads "NUMBER 0xARGUMENT 0xARGUMENT ...".
ThreadSnapshot look_at_sleeper(const std::string& folder, const std::string& call) {
  using enum ThreadSnapshot::State;
  long number = -1;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  if (!(std::istringstream{call} >> number >> std::hex >> first >> second)) {
    return {hidden};
  }
  const std::string signature = call.substr(0, call.find(' ', call.find(' ') + 1) + 1);
  const auto polling = [&](const std::optional<Inodes>& pipes) {
    return pipes ? ThreadSnapshot{asleep, folder, *pipes} : ThreadSnapshot{hidden};
  };
  switch (number) {  // Newer architectures have only the newer of these calls.
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_splice:
    case SYS_tee: return {asleep, folder, {pipe_at(folder, first)}, signature};
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return {asleep, folder, watched_by_epoll(folder, first), signature};
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll: return polling(watched_by_poll(folder, first, second));
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6: return polling(watched_by_select(folder, first, second));
    case SYS_io_uring_enter: return {hidden};
    default: return {asleep, folder};
  }
}

}  // namespace

// The state is read last, so that a thread which has woken meanwhile does not pass for hidden.
ThreadSnapshot look_at_thread(const std::string& folder) {
  using enum ThreadSnapshot::State;
  const std::string call = proc_text(folder + "/syscall");
  const ThreadSnapshot sleeper = look_at_sleeper(folder, call);
  const std::string status = proc_text(folder + "/stat");  // "ID (NAME) STATE ..."
  const char letter = status.empty() ? 'X' : status.at(status.rfind(") ") + 2);
  if (letter == 'X' || letter == 'Z') {
    return {ended};
  }
  return letter != 'S' || call.starts_with("running") ? ThreadSnapshot{running} : sleeper;
}

std::vector<ThreadSnapshot> look_at_threads_under(pid_t root) {
  static const bool usable = proc_is_usable();
  if (!usable) {
    return {};
  }
  return thread_folders_under(root) | std::views::transform(look_at_thread) |
         std::ranges::to<std::vector>();
}

ino_t pipe_at(const std::string& folder, std::uint64_t descriptor) {
  struct stat file{};
  const bool found = ::stat(std::format("{}/fd/{}", folder, descriptor).c_str(), &file) == 0;
  return found && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

}  // namespace seda::builtin
