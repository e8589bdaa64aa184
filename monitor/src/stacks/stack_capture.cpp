#include "stack_capture.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/stacktrace/safe_dump_to.hpp>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <thread>

#include "seda/scheduler/time/clock.hpp"
#include "symbols.hpp"

namespace seda::monitor {
namespace {

// Where one thread writes its stack. Whoever takes `wanted` owns the rest until `done`.
struct Sheet {
  std::atomic<pid_t> wanted{0};
  std::atomic<bool> done{false};
  std::array<const void*, 64> frames{};
};

// A signal's handler can reach only what is static.
std::array<Sheet, 256> sheets;

void write_own_stack(int /*signal*/) {
  constexpr std::size_t own_frames = 2;  // This function, and the kernel's way back from it.
  const int saved = errno;
  const pid_t self = ::gettid();
  for (Sheet& sheet : sheets) {
    if (pid_t expected = self; sheet.wanted.compare_exchange_strong(expected, 0)) {
      boost::stacktrace::safe_dump_to(own_frames, static_cast<void*>(sheet.frames.data()),
                                      sizeof sheet.frames);
      sheet.done = true;
      break;
    }
  }
  errno = saved;
}

void install_handler(int signal) {
  std::array<const void*, 2> frames{};
  boost::stacktrace::safe_dump_to(static_cast<void*>(frames.data()),
                                  sizeof frames);  // The first call allocates.
  struct sigaction action{};
  action.sa_handler = write_own_stack;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

// False if its thread has not even begun by the deadline.
bool await(Sheet& sheet, TimePoint deadline) {
  while (!sheet.done) {
    if (Clock::now() >= deadline && sheet.wanted.exchange(0) != 0) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
  return true;
}

Stack name_frames(const Sheet& sheet, Symbols& symbols) {
  Stack stack;
  for (const void* address : sheet.frames) {
    if (address == nullptr) {
      break;
    }
    // But for the first, each is a return address, which may be past the end of the caller.
    const void* inside = static_cast<const char*>(address) - (stack.empty() ? 0 : 1);
    stack.push_back(symbols.name_of(inside));
  }
  return stack;
}

}  // namespace

std::vector<Stack> capture_stacks(std::span<const pid_t> threads, int signal) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock{one_at_a_time};
  install_handler(signal);
  std::vector<Stack> stacks;
  Symbols symbols;
  while (!threads.empty()) {
    const std::size_t count = std::min(threads.size(), sheets.size());
    for (std::size_t i = 0; i < count; ++i) {
      sheets.at(i).done = false;
      sheets.at(i).wanted = threads[i];
      ::tgkill(::getpid(), threads[i], signal);
    }
    const TimePoint deadline = after(std::chrono::milliseconds{500});
    for (Sheet& sheet : std::span{sheets}.first(count)) {
      stacks.push_back(await(sheet, deadline) ? name_frames(sheet, symbols) : Stack{});
    }
    threads = threads.subspan(count);
  }
  return stacks;
}

}  // namespace seda::monitor
