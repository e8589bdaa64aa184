#include "process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "init.hpp"

namespace seda::cli {
namespace {

// Opens /dev/null in place of each closed standard stream. Otherwise the next file to be opened
// would get the stream's number, and all that is written to the stream. The access mode is the
// wrong one on purpose, so that using the stream is still an error.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) {
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

// Each child process takes four descriptors, and the usual soft limit is only 1,024.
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
  std::signal(SIGCHLD, SIG_DFL);  // If SIGCHLD stayed ignored, exit statuses would be lost.
  fork_if_init();
  occupy_closed_streams();
  allow_more_descriptors();
}

}  // namespace seda::cli
