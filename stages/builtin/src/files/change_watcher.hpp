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

// Hears from the kernel, through inotify, which files and folders change. Not thread-safe.
//
// This only makes a change known sooner than the next survey would. Watches are limited in number,
// and a network file system tells nothing of other machines, so a watch that fails is no error.
class ChangeWatcher {
 public:
  struct Changes {
    // With each, whether the last news was a writer's close, or nothing if the news was neither
    // that nor a write.
    std::map<TrackedPtr, std::optional<bool>> files;
    bool needs_survey = false;
  };

  ChangeWatcher();

  // Watches just these from now on. Returns what may have changed before its watch was set.
  Changes watch(const std::vector<FileTable::Live>& files, const std::set<std::string>& folders);

  // Waits for news until the deadline or a stop.
  Changes wait(TimePoint deadline, const std::stop_token& stop);

  // Whether all that was asked for is being watched.
  [[nodiscard]] bool sees_all() const { return sees_all_; }

 private:
  struct Watched {
    int watch;
    FileId id;
  };

  int add(const std::string& path, std::uint32_t events);
  void take_news(Changes& changes);

  std::optional<Descriptor> inotify_;
  Descriptor alarm_;
  std::map<TrackedPtr, Watched> files_;
  std::map<int, TrackedPtr> watches_;  // Null for a folder.
  bool sees_all_ = true;
};

}  // namespace seda::builtin
