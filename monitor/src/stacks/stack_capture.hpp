#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

namespace seda::monitor {

using Stack = std::vector<std::string>;  // The names of functions, innermost first.

// Captures the stacks of threads of this process by sending each one `signal`, which they must not
// block. A stack is empty if its thread did not answer in time. Thread-safe.
//
// The signal's handler stays installed, since a signal may still be on its way.
std::vector<Stack> capture_stacks(std::span<const pid_t> threads, int signal);

}  // namespace seda::monitor
