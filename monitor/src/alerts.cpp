#include "seda/monitor/alerts.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "diagnosis.hpp"

namespace seda::monitor {

using namespace std::chrono_literals;

bool Alerts::Condition::update(bool holds, Duration now, Duration delay_on, Duration delay_off) {
  if (holds != logged && now - agreed_at < (holds ? delay_on : delay_off)) {
    return false;
  }
  agreed_at = now;
  return std::exchange(logged, holds) != holds;
}

// The delays keep a stage that hovers at the edge from filling the log.
std::vector<std::string> Alerts::observe(const Report& report, const Report& earlier) {
  std::vector<std::string> lines;
  stages_.resize(report.stages.size());
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const StageReport& stage = report.stages[i];
    Stage& known = stages_[i];
    const auto follow = [&](Condition& condition, Verdict verdict, Duration on, Duration off) {
      const bool got_worse = condition.logged && controller::is_halting(stage.verdict);
      if (!condition.update(stage.verdict == verdict || got_worse, report.elapsed, on, off)) {
        return;
      }
      const auto [finding, advice] = diagnose(report, i, Trend::of(report, earlier, i));
      lines.push_back(
          condition.logged
              ? std::format("{}: {}. {} {}", stage.name, to_string(verdict), finding, advice)
              : std::format("{}: recovered, and is no longer {}", stage.name, to_string(verdict)));
    };
    follow(known.stuck, Verdict::stuck, 0s, 1s);
    follow(known.breaker_open, Verdict::breaker_open, 0s, 5s);
    follow(known.starved, Verdict::starved, 3s, 3s);

    const auto follow_count = [&](Shedding& shedding, std::uint64_t count, std::string_view what) {
      const bool sheds = std::exchange(shedding.count, count) < count && !report.output_closed;
      if (shedding.condition.update(sheds, report.elapsed, 0s, 3s)) {
        lines.push_back(
            sheds ? std::format("{}: {} events, since its queue is full", stage.name, what)
                  : std::format("{}: recovered, and is no longer {} events; {} in all", stage.name,
                                what, count));
      }
    };
    follow_count(known.dropping, stage.dropped - std::min(stage.cancelled, stage.dropped),
                 "dropping");
    follow_count(known.rejecting, stage.rejected, "rejecting");
  }
  return lines;
}

}  // namespace seda::monitor
