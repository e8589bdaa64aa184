#pragma once

#include <atomic>

#include "change_watcher.hpp"
#include "file_table.hpp"
#include "seda/scheduler/os/wakeup.hpp"

namespace seda::builtin {

// Reads files as they grow, appear and are rotated.
//
// watch() runs on a thread of its own, so that no file comes and goes unseen while run() waits for
// a later stage.
class Follower {
 public:
  // The pause between two calls of watch(), in which the writes to a busy file add up.
  static constexpr Duration watch_period = std::chrono::milliseconds{10};

  Follower(const ReadContext& context, FileTable& files) : context_{context}, files_{files} {}

  // Waits for a change or for the time of the next survey, and updates the file table.
  void watch();

  // Reads the files that are due, until the stop.
  void run();

 private:
  void survey();
  void take(const ChangeWatcher::Changes& changes);

  const ReadContext& context_;
  FileTable& files_;
  scheduler::Wakeup wakeup_;
  std::atomic<bool> needs_survey_ = true;

  // Only watch() uses these.
  ChangeWatcher watcher_;
  TimePoint earliest_survey_;
  TimePoint latest_survey_;
};

}  // namespace seda::builtin
