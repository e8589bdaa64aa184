#include "init.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace seda::cli {
namespace {

constexpr int killed_by_signal = 128;  // Plus the signal's number, as in a shell.

void reap_until_end_of(pid_t command) {
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == command) {
      ::_exit(WIFEXITED(status) ? WEXITSTATUS(status) : killed_by_signal + WTERMSIG(status));
    }
  }
}

[[noreturn]] void serve_as_init(pid_t command, const sigset_t& signals, bool shares_terminal) {
  ::closefrom(0);  // Otherwise a reader would see no end when the command closes a stream.
  while (true) {
    siginfo_t info{};
    const int signal = ::sigwaitinfo(&signals, &info);
    // The terminal has already sent Ctrl-C to the command, and a second one would cut its drain
    // short.
    const bool from_keyboard = shares_terminal && info.si_code == SI_KERNEL && signal != SIGHUP;
    if (signal == SIGCHLD) {
      reap_until_end_of(command);
    } else if (signal > 0 && !from_keyboard) {
      ::kill(command, signal);
    }
  }
}

}  // namespace

void fork_if_init() {
  // A fork would lose the threads that a program has started before seda::cli::main.
  if (::getpid() != 1 || __libc_single_threaded == 0) {
    return;
  }
  const bool on_terminal =
      ::isatty(STDIN_FILENO) + ::isatty(STDOUT_FILENO) + ::isatty(STDERR_FILENO) > 0;
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t command = ::fork();
  if (command > 0) {
    serve_as_init(command, all, on_terminal);
  }
  if (command == 0 && !on_terminal) {
    ::setpgid(0, 0);  // Otherwise a signal to the whole group would arrive twice.
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace seda::cli
