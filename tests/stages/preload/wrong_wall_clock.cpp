// With this library preloaded, a process sees a wall clock that is SEDA_TEST_CLOCK_ERROR seconds
// ahead of the kernel's. To a timed wait, that is the same as a clock that is set once the wait has
// begun.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <string>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable.
  static const long error = std::stol(std::getenv("SEDA_TEST_CLOCK_ERROR"));
  const long result = ::syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) {
    time->tv_sec += error;
  }
  return static_cast<int>(result);
}
