#include "process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "init.hpp"

namespace seda::cli {
namespace {

// Or the next file to be opened would get the stream's number, and all that is written to it.
// Each is opened the wrong way round, so that using it is still an error.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) {
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

// Each child process takes four, and the usual soft limit is only 1,024.
void allow_more_descriptors() {
  constexpr rlim_t plenty = 65'536;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < plenty) {
    limit.rlim_cur = std::min(limit.rlim_max, plenty);
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, the children's statuses would be lost.
  leave_init_behind();
  occupy_closed_streams();
  allow_more_descriptors();
}

}  // namespace seda::cli
