#pragma once

// What /proc shows of the threads of another process.

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace seda::builtin {

struct ThreadSnapshot {
  enum class State : std::uint8_t {
    ended,
    running,
    asleep,
    hidden,  // Asleep, but /proc does not say in which call, as for a setuid program.
  };

  State state = State::ended;

  // These are set for a thread that is `asleep`.
  std::string folder{};        // In /proc.
  std::vector<ino_t> pipes{};  // The inodes of the pipes from which it waits to read.

  // How its `syscall` file starts whenever it is in this wait. Empty for poll and select, whose
  // arguments can be the same in a wait for something else.
  std::string signature{};
};

ThreadSnapshot look_at_thread(const std::string& folder);

// The threads of a process and of its descendants. Empty if /proc cannot tell.
std::vector<ThreadSnapshot> look_at_threads_under(pid_t root);

// The inode of the pipe that a thread has open as `descriptor`. Zero if that is no pipe.
ino_t pipe_at(const std::string& folder, std::uint64_t descriptor);

}  // namespace seda::builtin
