#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "spawn.hpp"

namespace seda::builtin {

// Sees that no child's process group outlives this process, however it ends. Thread-safe.
//
// The reaper is a shell that waits for a pipe from this process to close, and then kills the groups
// that a file in memory lists. Keeping that list costs a store for each child. Where there is no
// shell, a fork of this process does the same. A fork is the second choice because it holds on to
// a copy of this process's memory.
class OrphanReaper {
 public:
  // A place in the list.
  class Entry {
   public:
    explicit Entry(OrphanReaper& reaper);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    // Only stores, so a newborn child can call it.
    void set(pid_t group) const;

    // To be called before the group's leader is reaped, after which its number may be another's.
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

  // The list is one line of text. Each word of it is stored whole, so none is ever seen in part.
  void store(std::size_t word, std::string_view text);

  Pipe lifeline_ = Pipe::open();
  std::shared_ptr<std::uint64_t> words_;
  pid_t id_ = 0;

  std::mutex mutex_;
  std::size_t places_ = 0;
  std::vector<std::size_t> free_places_;
};

}  // namespace seda::builtin
