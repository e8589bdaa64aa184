#include "spawn.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "seda/scheduler/os/time_slice.hpp"

namespace seda::builtin {
namespace {

// Renumbers the descriptors as 0, 1, 2 and so on, and closes all others. Low ones are first moved
// out of the way, since one may have the number that another is to get.
bool arrange(std::span<int> descriptors) {
  const int count = static_cast<int>(descriptors.size());
  for (int number = 0; int& descriptor : descriptors) {
    if (descriptor < count && descriptor != number) {
      descriptor = ::fcntl(descriptor, F_DUPFD, count);
    }
    ++number;
  }
  for (int number = 0; const int descriptor : descriptors) {
    if (descriptor == number) {
      ::fcntl(number, F_SETFD, 0);
    } else if (::dup2(descriptor, number) < 0) {
      return false;
    }
    ++number;
  }
  ::closefrom(count);
  return true;
}

bool limit_memory(std::size_t bytes) {
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(bytes, limit.rlim_cur);
  return ::setrlimit(RLIMIT_DATA, &limit) == 0;
}

void reset_signals() {
  const struct sigaction usual{};
  for (int number = 1; number < NSIG; ++number) {
    ::sigaction(number, &usual, nullptr);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

// The engine gives a worker a short slice or SCHED_BATCH as the load changes, and a child would
// keep that for life. Any other policy of the main thread is the user's choice, and is inherited.
void reset_scheduling() {
  if (::sched_getscheduler(::getppid()) == SCHED_OTHER) {
    scheduler::use_time_slice(scheduler::TimeSlice::usual);
  }
}

// Runs in the child, on the parent's memory, and so takes no lock and allocates nothing. Returns
// errno if the program cannot be run.
[[gnu::noinline]] int exec_in_child(const Launch& launch, char* const* arguments,
                                    std::span<int> descriptors) {
  ::setpgid(0, 0);
  if (launch.before_exec) {
    launch.before_exec(::getpid());
  }
  if (arrange(descriptors) && (!launch.memory_limit || limit_memory(*launch.memory_limit))) {
    reset_scheduling();
    reset_signals();
    ::execve(launch.program.c_str(), arguments, environ);
  }
  return errno;
}

// posix_spawn does the same, but can neither limit memory nor call `before_exec`.
// NOLINTNEXTLINE(readability-non-const-parameter): the child writes to `error`.
[[gnu::noinline]] pid_t start(const Launch& launch, char* const* arguments,
                              std::span<int> descriptors, volatile int* error) {
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions): see above.
  if (child == 0) {
    *error = exec_in_child(launch, arguments, descriptors);
    ::_exit(127);
  }
  if (child < 0) {
    *error = errno;
  }
  return child;
}

}  // namespace

Pipe Pipe::open() {
  std::array ends{-1, -1};
  std::ignore = ::pipe2(ends.data(), O_CLOEXEC);  // Descriptor reports a failure.
  return {{ends[0], "a pipe"}, {ends[1], "a pipe"}};
}

AllSignalsBlocked::AllSignalsBlocked() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before_);
}

AllSignalsBlocked::~AllSignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

pid_t spawn(const Launch& launch) {
  std::vector<char*> arguments;
  arguments.reserve(launch.arguments.size() + 1);
  for (const std::string& argument : launch.arguments) {
    arguments.push_back(const_cast<char*>(argument.c_str()));  // execve only reads it.
  }
  arguments.push_back(nullptr);
  std::vector<int> descriptors{launch.descriptors.begin(), launch.descriptors.end()};

  // No signal handler of this process may run in the child while the two share memory.
  const AllSignalsBlocked blocked;
  volatile int error = 0;
  const pid_t child = start(launch, arguments.data(), descriptors, &error);
  if (error != 0) {
    if (child > 0) {
      reap(child);
    }
    errno = error;
    throw_errno("run", launch.arguments.front());
  }
  return child;
}

void reap(pid_t child) {
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace seda::builtin
