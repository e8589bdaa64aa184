#include "seda/scheduler/os/thread_probe.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace seda::scheduler {
namespace {

// The start of one of a thread's files under /proc, or nothing.
std::string read_start(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return {};
  }
  std::array<char, 1024> text{};
  const ssize_t length = ::read(file, text.data(), text.size());
  ::close(file);
  return {text.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
}

Duration read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

// The number in the word of `text` at index `word`, or 0.
std::int64_t number_at(std::string_view text, int word) {
  for (; word > 0; --word) {
    text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
    if (text.empty()) {
      return 0;
    }
  }
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// The file reads "CPU-TIME RUN-QUEUE-TIME SLICES", and "0 0 0" where the kernel keeps no count.
std::optional<Duration> run_queue_time_of(const std::string& folder) {
  const std::string text = read_start(folder + "/schedstat");
  if (text.empty() || text.starts_with("0 0 0")) {
    return std::nullopt;
  }
  return Duration{number_at(text, 1)};
}

// The file reads "ID (NAME) STATE ...", and the name may itself hold a parenthesis.
std::string status_of(const std::string& folder) {
  const std::string text = read_start(folder + "/stat");
  const std::size_t name_end = text.rfind(") ");
  return name_end == std::string::npos ? "?" : text.substr(name_end + 2);
}

Duration reaped_cpu_time(std::string_view status) {
  constexpr int user_word = 13;
  const auto ticks = number_at(status, user_word) + number_at(status, user_word + 1);
  return from_seconds(static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

}  // namespace

ThreadProbe::ThreadProbe(std::string_view tasks_folder)
    : folder_{std::string{tasks_folder} + "/" + std::to_string(::gettid())} {
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock_);
}

Duration ThreadProbe::cpu_time() const { return read_clock(cpu_clock_); }

std::optional<Duration> ThreadProbe::run_queue_time() const { return run_queue_time_of(folder_); }

bool ThreadProbe::runnable() const { return status_of(folder_).starts_with('R'); }

ProcessUsage probe_process_tree(pid_t root) {
  ProcessUsage usage;
  int threads_left = 256;
  for (std::vector pending{root}; !pending.empty() && threads_left > 0;) {
    const pid_t process = pending.back();
    pending.pop_back();
    if (clockid_t clock{}; ::clock_getcpuclockid(process, &clock) == 0) {
      usage.cpu += read_clock(clock);
    }
    std::error_code gone;
    std::filesystem::directory_iterator task{"/proc/" + std::to_string(process) + "/task", gone};
    for (bool first = true; task != end(task) && threads_left-- > 0; task.increment(gone)) {
      const std::string& folder = task->path().native();
      const std::string status = status_of(folder);
      usage.cpu += std::exchange(first, false) ? reaped_cpu_time(status) : Duration{};
      usage.run_queue += run_queue_time_of(folder).value_or(Duration{});
      usage.runnable = usage.runnable || status.starts_with('R');
      std::istringstream children{read_start(folder + "/children")};
      std::copy(std::istream_iterator<pid_t>{children}, {}, std::back_inserter(pending));
    }
  }
  return usage;
}

}  // namespace seda::scheduler
