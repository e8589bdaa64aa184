#include "seda/scheduler/os/thread.hpp"

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace seda::scheduler {
namespace {

constexpr std::size_t longest_thread_name = 15;

// Blocks signals in the calling thread for a scope, so that a new thread inherits the mask.
// Faults stay unblocked: blocking one would kill the process without running the host's handler.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    ::sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT}) {
      ::sigdelset(&blocked, fault);
    }
    ::pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

std::thread start_thread(const std::string& name, std::move_only_function<void()> body) {
  const SignalsBlocked blocked;
  try {
    return std::thread{
        [name = name.substr(0, longest_thread_name), body = std::move(body)]() mutable {
          ::pthread_setname_np(::pthread_self(), name.c_str());
          body();
        }};
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), "cannot start a thread for '" + name + "'"};
  }
}

void unblock_signal(int signal) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

}  // namespace seda::scheduler
