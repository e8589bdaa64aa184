#include "change_watcher.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace seda::builtin {
namespace {

constexpr std::uint32_t file_events = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE_SELF;
constexpr std::uint32_t folder_events =
    IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_MOVE_SELF | IN_ONLYDIR;

}  // namespace

ChangeWatcher::ChangeWatcher() : stop_event_{::eventfd(0, EFD_CLOEXEC), "eventfd"} {
  if (const int number = ::inotify_init1(IN_CLOEXEC | IN_NONBLOCK); number >= 0) {
    inotify_.emplace(number, "inotify");
  }
}

int ChangeWatcher::add(const std::string& path, std::uint32_t events) {
  const int watch = inotify_ ? ::inotify_add_watch(inotify_->number(), path.c_str(), events) : -1;
  sees_all_ = sees_all_ && watch >= 0;
  return watch;
}

ChangeWatcher::Changes ChangeWatcher::watch(const std::vector<FileTable::Live>& files,
                                            const std::set<std::string>& folders) {
  Changes changes;
  sees_all_ = true;
  auto old_files = std::exchange(files_, {});
  auto old_watches = std::exchange(watches_, {});
  for (const auto& [file, path, id] : files) {
    const auto old = old_files.find(file);
    const bool is_watched = old != old_files.end() && old->second.id == id;
    if (const int watch = is_watched ? old->second.watch : add(path, file_events); watch >= 0) {
      files_.emplace(file, Watched{watch, id});
      watches_.emplace(watch, file);
      if (!is_watched) {
        changes.files.emplace(file, std::nullopt);
      }
    }
  }
  for (const std::string& folder : folders) {
    if (const int watch = add(folder.empty() ? "." : folder, folder_events); watch >= 0) {
      watches_.emplace(watch, nullptr);
      changes.needs_survey = changes.needs_survey || !old_watches.contains(watch);
    }
  }
  for (const auto& [watch, file] : old_watches) {
    if (inotify_ && !watches_.contains(watch)) {
      ::inotify_rm_watch(inotify_->number(), watch);
    }
  }
  return changes;
}

ChangeWatcher::Changes ChangeWatcher::wait(TimePoint deadline, const std::stop_token& stop) {
  const std::stop_callback on_stop{stop, [this] { ::eventfd_write(stop_event_.number(), 1); }};
  std::array<pollfd, 2> sources{
      {{.fd = stop_event_.number(), .events = POLLIN, .revents = 0},
       {.fd = inotify_ ? inotify_->number() : -1, .events = POLLIN, .revents = 0}}};
  const auto max_wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  ::poll(sources.data(), sources.size(),
         static_cast<int>(std::max<std::int64_t>(max_wait.count(), 0)));
  Changes changes;
  if (sources[1].revents != 0) {
    read_events(changes);
  }
  return changes;
}

void ChangeWatcher::read_events(Changes& changes) {
  std::vector<char> buffer(std::size_t{256} << 10);
  const ssize_t size = inotify_ ? ::read(inotify_->number(), buffer.data(), buffer.size()) : 0;
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, buffer.data() + at, sizeof event);
    const auto watched = watches_.find(event.wd);
    const bool is_of_a_file = watched != watches_.end() && watched->second;
    if (is_of_a_file && (event.mask & (IN_MODIFY | IN_CLOSE_WRITE)) != 0) {
      changes.files[watched->second] = (event.mask & IN_CLOSE_WRITE) != 0;
    } else if (watched != watches_.end() || (event.mask & IN_Q_OVERFLOW) != 0) {
      changes.needs_survey = true;
    }
  }
}

}  // namespace seda::builtin
