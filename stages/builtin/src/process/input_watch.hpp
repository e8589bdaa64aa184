#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

// Tells whether a child is waiting for input. If the child is a chain such as `tee log | program`,
// each process in the chain must be waiting. Not thread-safe.
//
// The pipes alone cannot say whether a line was printed before a request was read or after, since
// both may have happened by the time that we look. But /proc shows the system call in which each
// thread sleeps, and a child that waits for input has printed all that it had to say.
class InputWatch {
 public:
  enum class Status : std::uint8_t {
    busy,
    waiting,
    unknown,  // /proc is missing or cannot be read.
  };

  // What the threads that read no input may be doing while the child counts as waiting.
  enum class Others : std::uint8_t { may_run, must_sleep };

  // The inodes of the pipes between the child and this process.
  struct Pipes {
    ino_t input;
    ino_t output;
    ino_t errors;
  };

  InputWatch(pid_t child, Pipes pipes) : child_{child}, pipes_{pipes} {}

  // Scans every thread of the child and its descendants for the readers of the chain.
  Status search(Others others);

  // Whether the threads that search() found are in the same waits. That usually takes one
  // system call for each.
  [[nodiscard]] bool waits_again() const;

 private:
  struct Reader {
    ino_t pipe;
    std::string folder;
    Descriptor syscall_file;
    std::string signature;  // See ThreadSnapshot.
  };

  const pid_t child_;
  const Pipes pipes_;

  // In the order of the chain, and checked in that order: once a reader waits, its output has
  // already woken the next reader.
  std::vector<Reader> readers_;
};

}  // namespace seda::builtin
