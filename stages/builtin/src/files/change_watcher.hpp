#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "file_table.hpp"
#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

// Learns from inotify which files and folders change. Not thread-safe.
//
// This only makes a change known sooner than the next survey would. Watches are limited in number,
// and a network file system tells nothing of other machines, so a watch that fails is no error.
class ChangeWatcher {
 public:
  struct Changes {
    // The value is true if the file's last event was a writer's close, false if it was a write, and
    // empty if the watch has only just been set.
    std::map<TrackedPtr, std::optional<bool>> files;
    bool needs_survey = false;
  };

  ChangeWatcher();

  // Replaces the set of watches. Returns what may have changed before its watch was set.
  Changes watch(const std::vector<FileTable::Live>& files, const std::set<std::string>& folders);

  // Waits for a change, the deadline or a stop.
  Changes wait(TimePoint deadline, const std::stop_token& stop);

  // Whether every watch that was asked for could be set.
  [[nodiscard]] bool sees_all() const { return sees_all_; }

 private:
  struct Watched {
    int watch;
    FileId id;
  };

  int add(const std::string& path, std::uint32_t events);
  void read_events(Changes& changes);

  std::optional<Descriptor> inotify_;
  Descriptor stop_event_;
  std::map<TrackedPtr, Watched> files_;
  std::map<int, TrackedPtr> watches_;  // Null for a folder.
  bool sees_all_ = true;
};

}  // namespace seda::builtin
