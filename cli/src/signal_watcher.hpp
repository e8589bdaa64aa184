#pragma once

#include <csignal>
#include <functional>
#include <stop_token>
#include <thread>
#include <vector>

#include "seda/builtin/descriptor.hpp"

namespace seda::cli {

// Delivers signals as ordinary calls on a thread of its own. The signals are blocked from
// construction on, and stay blocked for the rest of the process's life.
class SignalWatcher {
 public:
  explicit SignalWatcher(const std::vector<int>& signals);
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher() { stop(); }

  void start(std::function<void(int signal)> on_signal);
  void stop();

 private:
  builtin::Descriptor pending_;
  std::stop_source stop_;
  std::thread thread_;
};

}  // namespace seda::cli
