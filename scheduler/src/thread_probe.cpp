#include "seda/scheduler/thread_probe.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <string>
#include <string_view>

namespace seda::scheduler {
namespace {

// The start of one of a thread's files under /proc, or nothing.
std::string read_start(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return {};
  }
  std::array<char, 64> text{};
  const ssize_t length = ::read(file, text.data(), text.size());
  ::close(file);
  return {text.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
}

}  // namespace

ThreadProbe::ThreadProbe(std::string_view tasks_folder)
    : folder_{std::string{tasks_folder} + "/" + std::to_string(::gettid())} {
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock_);
}

Duration ThreadProbe::cpu_time() const {
  timespec time{};
  ::clock_gettime(cpu_clock_, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

// The file reads "CPU-TIME RUN-QUEUE-TIME SLICES", and "0 0 0" where the kernel keeps no count.
std::optional<Duration> ThreadProbe::run_queue_time() const {
  const std::string text = read_start(folder_ + "/schedstat");
  const std::size_t space = text.find(' ');
  if (space == std::string::npos || text.starts_with("0 0 0")) {
    return std::nullopt;
  }
  Duration::rep nanoseconds = 0;
  std::from_chars(text.data() + space + 1, text.data() + text.size(), nanoseconds);
  return Duration{nanoseconds};
}

// The file reads "ID (NAME) STATE ...", and the name may itself hold a parenthesis.
bool ThreadProbe::runnable() const {
  const std::string text = read_start(folder_ + "/stat");
  const std::size_t name_end = text.rfind(')');
  return name_end != std::string::npos &&
         std::string_view{text}.substr(name_end).starts_with(") R");
}

}  // namespace seda::scheduler
