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

// Where one thread writes its stack. `wanted` holds that thread's id. Whoever swaps it for zero,
// the signal handler or await() at its deadline, owns `frames`; the handler gives them up with
// `done`.
struct Slot {
  std::atomic<pid_t> wanted{0};
  std::atomic<bool> done{false};
  std::array<const void*, 64> frames{};
};

// Static, since a signal handler can reach nothing else.
std::array<Slot, 256> slots;

void write_own_stack(int /*signal*/) {
  constexpr std::size_t own_frames = 2;  // This function, and the signal trampoline.
  const int saved = errno;
  const pid_t self = ::gettid();
  for (Slot& slot : slots) {
    if (pid_t expected = self; slot.wanted.compare_exchange_strong(expected, 0)) {
      boost::stacktrace::safe_dump_to(own_frames, static_cast<void*>(slot.frames.data()),
                                      sizeof slot.frames);
      slot.done = true;
      break;
    }
  }
  errno = saved;
}

void install_handler(int signal) {
  std::array<const void*, 2> frames{};
  // The first call allocates, which a signal handler must not.
  boost::stacktrace::safe_dump_to(static_cast<void*>(frames.data()), sizeof frames);
  struct sigaction action{};
  action.sa_handler = write_own_stack;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

// Waits for the slot's stack. False if the thread has not begun to write it by the deadline.
bool await(Slot& slot, TimePoint deadline) {
  while (!slot.done) {
    if (Clock::now() >= deadline && slot.wanted.exchange(0) != 0) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
  return true;
}

Stack name_frames(const Slot& slot, Symbols& symbols) {
  Stack stack;
  for (const void* address : slot.frames) {
    if (address == nullptr) {
      break;
    }
    // Every frame but the first is a return address, which may lie past the end of the caller.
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
    const std::size_t count = std::min(threads.size(), slots.size());
    for (std::size_t i = 0; i < count; ++i) {
      slots.at(i).done = false;
      slots.at(i).wanted = threads[i];
      ::tgkill(::getpid(), threads[i], signal);
    }
    const TimePoint deadline = after(std::chrono::milliseconds{500});
    for (Slot& slot : std::span{slots}.first(count)) {
      stacks.push_back(await(slot, deadline) ? name_frames(slot, symbols) : Stack{});
    }
    threads = threads.subspan(count);
  }
  return stacks;
}

}  // namespace seda::monitor
