#include "findings.hpp"

namespace seda::detail {

void Findings::add(std::size_t stage, const Sample& sample, Verdict verdict, bool draining) {
  const std::scoped_lock lock{mutex_};
  Stage& found = stages_[stage];
  found.recent.add(sample, verdict);
  found.idle_since = never;
  found.history.add(verdict, sample.interval);
  found.time += sample.time;
  if (draining && found.workers == 0) {
    found.workers = sample.workers;
  }
}

void Findings::add_idle(std::size_t stage, TimePoint now) {
  const std::scoped_lock lock{mutex_};
  stages_[stage].idle_since = now;
}

void Findings::add_busy(std::size_t stage, TimePoint now) {
  const std::scoped_lock lock{mutex_};
  Stage& found = stages_[stage];
  found.recent = found.recent_at(now);
  found.idle_since = never;
}

void Findings::add_resize(std::size_t stage, std::string_view reason) {
  const std::scoped_lock lock{mutex_};
  stages_[stage].resize_reason = reason;
  ++stages_[stage].resizes;
}

controller::RecentVerdict Findings::Stage::recent_at(TimePoint now) const {
  controller::RecentVerdict aged = recent;
  if (idle_since < now) {
    aged.add_pause(to_seconds(now - idle_since));
  }
  return aged;
}

// Among the stages that limit the rest, one that lets nothing through comes first, and then the
// busiest and furthest behind. The last bottleneck wins a near tie.
Findings::Stage* Findings::find_bottleneck(TimePoint now) {
  Stage* bottleneck = nullptr;
  double most = -1;
  for (Stage& stage : stages_) {
    const controller::RecentVerdict recent = stage.recent_at(now);
    const double weight = recent.load() + recent.shortfall() + (&stage == named_ ? 0.1 : 0) +
                          (controller::is_halting(recent.verdict()) ? 1000 : 0);
    if (controller::is_limiting(recent.verdict()) && weight >= most) {
      most = weight;
      bottleneck = &stage;
    }
  }
  return bottleneck;
}

void Findings::end_tick(TimePoint now, double seconds) {
  const std::scoped_lock lock{mutex_};
  seconds_ += seconds;
  named_ = find_bottleneck(now);
  if (named_ != nullptr) {
    named_->seconds_as_bottleneck += seconds;
  }
}

void Findings::annotate(Report& report, bool ended) {
  const TimePoint now = Clock::now();
  const std::scoped_lock lock{mutex_};
  const Stage* const bottleneck = find_bottleneck(now);
  double longest = seconds_ / 10;  // A brief spell, as while a pool grows, does not count.
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Stage& found = stages_[i];
    StageReport& stage = report.stages[i];
    stage.verdict = ended ? found.history.prevailing() : found.recent_at(now).verdict();
    stage.time = found.time;
    stage.resizes = found.resizes;
    stage.resize_reason = found.resize_reason;
    if (ended && found.workers != 0) {
      stage.workers = found.workers;
    }
    if (ended ? found.seconds_as_bottleneck > longest : &found == bottleneck) {
      longest = found.seconds_as_bottleneck;
      report.bottleneck = stage.name;
    }
  }
}

}  // namespace seda::detail
