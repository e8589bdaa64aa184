#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "seda/scheduler/pool/activity.hpp"
#include "seda/stages/report.hpp"

namespace seda::monitor {

// Turns a series of samples of a pipeline into Chrome's trace format, in which each stage is a
// process. Keeps the last `most_events` events. Not thread-safe.
class Trace {
 public:
  static constexpr std::size_t most_events = 200'000;

  void add(const Report& report, const std::vector<std::vector<scheduler::Activity>>& activities);
  [[nodiscard]] std::string json() const;

 private:
  struct Span {
    scheduler::Activity::State state;
    Duration begun;
  };

  struct Track {
    std::string name;
    std::uint64_t queued = -std::uint64_t{1};
    std::size_t workers = 0;
    std::uint64_t resizes = 0;
    std::map<pid_t, Span> spans{};  // The open span of each thread.
  };

  static std::string event_for(std::size_t stage, pid_t thread, const Span& span, Duration end);
  void follow_counts(std::size_t stage, const StageReport& report);
  void follow_threads(std::size_t stage, const std::vector<scheduler::Activity>& threads,
                      Duration before);
  void push(std::string event);

  Duration now_{};
  std::vector<Track> tracks_;
  std::deque<std::string> events_;
  std::uint64_t lost_ = 0;
};

}  // namespace seda::monitor
