#include "follower.hpp"

#include <fcntl.h>

#include <format>
#include <system_error>

#include "resume.hpp"
#include "seda/builtin/inputs.hpp"
#include "seda/scheduler/sleep.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr Duration poll_period = 25ms;

// A program goes on writing to its renamed log until it is told to open the new one.
constexpr Duration patience_with_rotated = 5s;

constexpr int blocks_per_turn = 8;

}  // namespace

Follower::Follower(const ReadContext& context, const std::vector<Reading>& first)
    : context_{context} {
  for (const Reading& reading : first) {
    Descriptor file = Descriptor::open(reading.start.path, O_RDONLY | O_NONBLOCK);
    if (!reading.start.is_in(file)) {
      throw std::runtime_error{std::format("'{}' changed as it was being opened", file.name())};
    }
    adopt(std::move(file), reading);
  }
}

void Follower::adopt(Descriptor file, const Reading& reading) {
  const struct stat status = file.status();
  const Identity identity{status.st_dev, status.st_ino};
  const std::lock_guard lock{mutex_};
  if (open_.insert(identity).second) {
    matching_.insert(identity);
    found_.push_back({identity, reading.start.path, {context_, std::move(file), reading}});
  } else if (reading.entry) {
    context_.progress.remove(*reading.entry, true);
  }
}

void Follower::scan() {
  std::set<Identity> matching;
  for (const std::string& path : find_present_inputs(context_.options.paths)) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      continue;
    }
    const Identity identity = *matching.emplace(status.st_dev, status.st_ino).first;
    if (const std::lock_guard lock{mutex_}; open_.contains(identity)) {
      continue;
    }
    try {
      Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
      Reading reading{first_bookmark(file)};
      if (context_.options.checkpoint) {
        reading.entry = context_.progress.add(reading.start);
      }
      adopt(std::move(file), reading);
      unreadable_.erase(path);
    } catch (const std::system_error& error) {  // It may not have been given its permissions yet.
      if (unreadable_.insert(path).second) {
        context_.emit.log(std::format("{}; it is tried again", error.what()));
      }
    }
  }
  const std::lock_guard lock{mutex_};
  matching_ = std::move(matching);
}

void Follower::run() {
  while (!context_.stop.stop_requested()) {
    retire_rotated();
    if (!read_round()) {
      scheduler::sleep_until(after(poll_period), context_.stop);
    }
  }
}

// True if a file has more. A new file waits for the one that had its path before.
bool Follower::read_round() {
  std::set<std::string_view> behind;
  for (Followed& file : files_) {
    int blocks = 0;
    while (!behind.contains(file.path) && file.reader.read_block()) {
      if (++blocks == blocks_per_turn) {
        behind.insert(file.path);
      }
    }
    if ((blocks > 0 || behind.contains(file.path)) && file.wanted_until != never) {
      file.wanted_until = after(patience_with_rotated);
    }
  }
  return !behind.empty();
}

void Follower::retire_rotated() {
  std::unique_lock lock{mutex_};
  files_.splice(files_.end(), found_);
  for (Followed& file : files_) {
    file.wanted_until = matching_.contains(file.identity)
                            ? never
                            : std::min(file.wanted_until, after(patience_with_rotated));
  }
  lock.unlock();
  files_.remove_if([this](Followed& file) {
    if (Clock::now() < file.wanted_until || file.reader.read_block()) {
      return false;
    }
    file.reader.finish();
    if (context_.stop.stop_requested()) {
      return false;
    }
    file.reader.forget();
    const std::lock_guard erasing{mutex_};
    open_.erase(file.identity);
    return true;
  });
}

}  // namespace seda::builtin
