#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "spawn.hpp"

namespace seda::builtin {

// Ensures that no child's process group outlives this process, even after a crash. Thread-safe.
//
// The reaper is a shell that waits for a pipe from this process to close, and then kills the groups
// that a shared memory file lists. Keeping that list costs a store for each child. Where there is
// no shell, a fork of this process does the same. A fork is the second choice because it holds on
// to a copy of this process's memory.
class OrphanReaper {
 public:
  // Owns one slot in the list of groups.
  class Entry {
   public:
    explicit Entry(OrphanReaper& reaper);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    // Only stores to memory, so a child can call it between vfork and exec.
    void set(pid_t group) const;

    // Call this before the group's leader is reaped, after which its id may be reused.
    void clear() const;

   private:
    OrphanReaper& reaper_;
    std::size_t place_;
  };

  // Throws std::system_error.
  OrphanReaper();
  OrphanReaper(const OrphanReaper&) = delete;
  OrphanReaper& operator=(const OrphanReaper&) = delete;
  ~OrphanReaper();

 private:
  [[nodiscard]] pid_t start_shell(const Descriptor& list) const;
  [[nodiscard]] pid_t start_fork() const;

  // The list is one line of text. Each 8-byte word is stored atomically, so a crash leaves no id
  // half written.
  void store(std::size_t word, std::string_view text);

  Pipe lifeline_ = Pipe::open();
  std::shared_ptr<std::uint64_t> words_;
  pid_t id_ = 0;

  std::mutex mutex_;
  std::size_t places_ = 0;
  std::vector<std::size_t> free_places_;
};

}  // namespace seda::builtin
