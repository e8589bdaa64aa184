#pragma once

// What the outputs to regular files have in common.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <thread>

#include "seda/builtin/descriptor.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// The name of the file that a write to `path` would reach, whether it exists or not. It stops at a
// link such as /dev/fd/3, which stands for an open file and not for a name.
std::filesystem::path follow_links(std::filesystem::path path);

inline std::filesystem::path parent_folder(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// A new name is not safe from a crash until its folder has been synced.
void sync_parent_folder(const std::filesystem::path& path);

// Identifies an open file, to tell whether a path still leads to it.
class FileIdentity {
 public:
  explicit FileIdentity(const Descriptor& file);

  // The size of the file, or nothing if `path` does not lead to it. It takes one system call.
  [[nodiscard]] std::optional<std::uint64_t> size_at(const std::string& path) const;

  friend bool operator==(FileIdentity, FileIdentity) = default;

 private:
  dev_t device_;
  ino_t inode_;
};

// For a file that is open for appending, where the system chooses the offset.
std::uint64_t end_of_last_write(const Descriptor& file);

// As Descriptor::write(), but an error leaves no part of a line at the end of the file.
void write_whole_lines(Descriptor& file, std::string_view& lines);

// Waits for something that another process is about to do. Returns whether the condition came to
// hold in time.
bool poll_for(Duration max_wait, const auto& condition) {
  const TimePoint deadline = after(max_wait);
  while (!condition()) {
    if (Clock::now() >= deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return true;
}

}  // namespace seda::builtin
