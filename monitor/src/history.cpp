#include "history.hpp"

#include "json_object.hpp"
#include "readings.hpp"
#include "trend.hpp"

namespace seda::monitor {
namespace {

constexpr double seconds_kept = 300;
constexpr std::size_t resizes_kept = 50;

}  // namespace

void History::add(const Report& report) {
  const std::scoped_lock lock{mutex_};
  const Report& last = recent_.back();
  const double at = to_seconds(report.elapsed);
  stages_.resize(report.stages.size());
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const StageReport& stage = report.stages[i];
    const Trend trend = Trend::of(report, recent_.front(), i);
    auto& [points, resizes] = stages_[i];
    points.push_back({at, static_cast<float>(trend.completed_per_second),
                      static_cast<float>(stage.workers),
                      static_cast<float>(trend.wait.quantile(0.99)),
                      static_cast<float>(trend.service.quantile(0.99))});
    while (points.front().at < at - seconds_kept) {
      points.pop_front();
    }
    const StageReport& before = stage_in(last, i);
    if (stage.resizes > before.resizes && stage.workers != before.workers) {
      resizes.push_back({at, stage.workers, stage.resize_reason});
    }
    if (resizes.size() > resizes_kept) {
      resizes.pop_front();
    }
  }
  recent_.push_back(report);
  while (report.elapsed - recent_[1].elapsed >= std::chrono::milliseconds{900}) {
    recent_.pop_front();
  }
}

Report History::baseline() {
  const std::scoped_lock lock{mutex_};
  return recent_.front();
}

std::string History::json(std::size_t stage) {
  std::vector<std::string> points;
  std::vector<std::string> resizes;
  if (const std::scoped_lock lock{mutex_}; stage < stages_.size()) {
    for (const auto& [at, per_second, workers, wait, service] : stages_[stage].points) {
      points.push_back(
          std::format("[{:.1f},{:.5g},{},{:.3g},{:.3g}]", at, per_second, workers, wait, service));
    }
    for (const auto& [at, workers, reason] : stages_[stage].resizes) {
      resizes.push_back(
          JsonObject{}.set("at", at).set("workers", workers).set("reason", reason).text());
    }
  }
  return JsonObject{}.set("points", points).set("resizes", resizes).text();
}

}  // namespace seda::monitor
