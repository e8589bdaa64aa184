#include "findings.hpp"

namespace seda::detail {

void Findings::add(std::size_t stage, const Sample& sample, Verdict verdict, bool draining) {
  const std::lock_guard lock{mutex_};
  Stage& found = stages_[stage];
  found.verdict = verdict;
  found.load = sample.time.service() / (static_cast<double>(sample.workers) * sample.interval);
  found.history.add(verdict, sample.interval);
  found.time += sample.time;
  if (draining && found.workers == 0) {
    found.workers = sample.workers;
  }
}

void Findings::add_idle(std::size_t stage) {
  const std::lock_guard lock{mutex_};
  stages_[stage].verdict = Verdict::idle;
}

void Findings::add_resize(std::size_t stage, std::string_view reason) {
  const std::lock_guard lock{mutex_};
  stages_[stage].resize_reason = reason;
}

void Findings::end_tick(double seconds) {
  const std::lock_guard lock{mutex_};
  bottleneck_ = nullptr;
  for (Stage& stage : stages_) {
    if (controller::is_limiting(stage.verdict) &&
        (bottleneck_ == nullptr || stage.load >= bottleneck_->load)) {
      bottleneck_ = &stage;
    }
  }
  if (bottleneck_ != nullptr) {
    bottleneck_->seconds_as_bottleneck += seconds;
  }
}

void Findings::annotate(Report& report, bool ended) {
  const std::lock_guard lock{mutex_};
  double longest = 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Stage& found = stages_[i];
    StageReport& stage = report.stages[i];
    stage.verdict = ended ? found.history.prevailing() : found.verdict;
    stage.time = found.time;
    stage.resize_reason = found.resize_reason;
    if (ended && found.workers != 0) {
      stage.workers = found.workers;
    }
    if (ended ? found.seconds_as_bottleneck > longest : &found == bottleneck_) {
      longest = found.seconds_as_bottleneck;
      report.bottleneck = stage.name;
    }
  }
}

}  // namespace seda::detail
