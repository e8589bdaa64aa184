#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "seda/controller/verdict.hpp"
#include "seda/stages/report.hpp"

namespace seda::detail {

// Keeps what the supervisor has learnt of the stages, for the report. Thread-safe.
class Findings {
 public:
  explicit Findings(std::size_t stages) : stages_(stages) {}

  void add(std::size_t stage, const Sample& sample, Verdict verdict, bool draining);

  // The stage has run out of work, or has got some again.
  void add_idle(std::size_t stage, TimePoint now);
  void add_busy(std::size_t stage, TimePoint now);

  void add_resize(std::size_t stage, std::string_view reason);

  // Finds the bottleneck of a tick that took `seconds`.
  void end_tick(TimePoint now, double seconds);

  // With `ended`, gives the findings that held longest instead of the recent ones.
  void annotate(Report& report, bool ended);

 private:
  struct Stage {
    [[nodiscard]] controller::RecentVerdict recent_at(TimePoint now) const;

    controller::RecentVerdict recent;
    TimePoint idle_since = never;
    double seconds_as_bottleneck = 0;
    controller::VerdictHistory history;
    WorkerTime time;
    std::size_t workers = 0;  // The last size before the drain, or 0 if there was no drain.
    std::uint64_t resizes = 0;
    std::string resize_reason;
  };

  Stage* find_bottleneck(TimePoint now);

  std::mutex mutex_;
  std::vector<Stage> stages_;
  Stage* named_ = nullptr;  // The bottleneck of the last tick.
  double seconds_ = 0;      // The sum over all ticks.
};

}  // namespace seda::detail
