#include "follower.hpp"

#include <algorithm>
#include <ctime>
#include <set>

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t blocks_per_turn = 8;

// A survey takes longer the more files there are, so the pause after it is a multiple of its CPU
// time: a large one while nothing seems to change, and a small one otherwise.
constexpr int idle_pause_factor = 150;
constexpr int busy_pause_factor = 10;
constexpr Duration period_when_watched = 1s;
constexpr Duration period_when_unwatched = 100ms;
constexpr Duration longest_period = 60s;
constexpr Duration longest_busy_pause = 2s;

Duration cpu_time_of_this_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

void Follower::watch() {
  take(watcher_.wait(needs_survey_ ? earliest_survey_ : latest_survey_, context_.stop));
  if (Clock::now() >= (needs_survey_ ? earliest_survey_ : latest_survey_) &&
      !context_.stop.stop_requested()) {
    survey();
  }
  wakeup_.notify();
}

void Follower::survey() {
  needs_survey_ = false;
  const Duration start = cpu_time_of_this_thread();
  const SurveyResult surveyed = files_.survey();
  take(watcher_.watch(files_.live_files(), surveyed.folders));
  const Duration cost = cpu_time_of_this_thread() - start;

  const bool is_relaxed = watcher_.sees_all() && surveyed.is_settled;
  const Duration pause = std::min(busy_pause_factor * cost, longest_busy_pause);
  earliest_survey_ = after(pause);
  latest_survey_ =
      after(std::clamp(surveyed.is_settled ? idle_pause_factor * cost : pause,
                       is_relaxed ? period_when_watched : period_when_unwatched, longest_period));
}

void Follower::take(const ChangeWatcher::Changes& changes) {
  bool needs_survey = changes.needs_survey;
  for (const auto& [file, was_closed] : changes.files) {
    needs_survey = !files_.refresh(file, was_closed) || needs_survey;
  }
  if (needs_survey) {
    needs_survey_ = true;
  }
}

void Follower::run() {
  const std::stop_callback on_stop{context_.stop, [this] { wakeup_.notify(); }};
  while (!context_.stop.stop_requested()) {
    std::set<std::string> behind;  // Logs with an earlier file that must be finished first.
    for (const TrackedPtr& file : files_.due()) {
      std::string log = files_.log_of(*file);
      if (behind.contains(log) || context_.stop.stop_requested()) {
        continue;
      }
      const TurnEnd end = files_.read(file, blocks_per_turn);
      if (end == TurnEnd::more) {
        behind.insert(std::move(log));
      } else if (end == TurnEnd::moved) {
        needs_survey_ = true;
      }
    }
    wakeup_.wait_until(files_.next_due());
  }
}

}  // namespace seda::builtin
