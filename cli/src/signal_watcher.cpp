#include "signal_watcher.hpp"

#include <sys/signalfd.h>

#include "seda/scheduler/os/thread.hpp"

namespace seda::cli {
namespace {

builtin::Descriptor block_signals(const std::vector<int>& signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) {
    ::sigaddset(&set, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return {::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"};
}

}  // namespace

SignalWatcher::SignalWatcher(const std::vector<int>& signals) : pending_{block_signals(signals)} {}

void SignalWatcher::start(std::function<void(int)> on_signal) {
  thread_ = scheduler::start_thread("seda-signals", [this, on_signal = std::move(on_signal)] {
    signalfd_siginfo info{};
    while (pending_.read({reinterpret_cast<char*>(&info), sizeof info}, stop_.get_token()) > 0) {
      on_signal(static_cast<int>(info.ssi_signo));
    }
  });
}

void SignalWatcher::stop() {
  stop_.request_stop();
  if (thread_.joinable()) {
    thread_.join();
  }
}

}  // namespace seda::cli
