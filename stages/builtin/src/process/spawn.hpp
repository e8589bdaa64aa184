#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

struct Pipe {
  static Pipe open();

  Descriptor read_end;
  Descriptor write_end;
};

// Blocks every signal in this thread while it lives, so that a new process starts with them
// blocked.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked();
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked();

 private:
  sigset_t before_{};
};

struct Launch {
  const std::string& program;
  std::span<const std::string> arguments;  // The first is its name.
  std::span<const int> descriptors;        // Become 0, 1, 2 and so on. All others are closed.
  std::optional<std::size_t> memory_limit{};

  // Runs in the child before exec, on this process's memory. It may do nothing but store to memory.
  std::function<void(pid_t)> before_exec{};
};

// Starts a program in a process group of its own, with no signal blocked or ignored, and with the
// scheduling policy that this process was started with. Throws std::system_error.
pid_t spawn(const Launch& launch);

// Waits for a child's end.
void reap(pid_t child);

}  // namespace seda::builtin
