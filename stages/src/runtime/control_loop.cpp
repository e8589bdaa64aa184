#include "control_loop.hpp"

#include <algorithm>
#include <format>

#include "seda/controller/adaptive.hpp"
#include "seda/scheduler/os/cpu_count.hpp"
#include "seda/scheduler/os/memory.hpp"

namespace seda::detail {
namespace {

constexpr int samples_to_settle = 10;

scheduler::TimeSlice slice_for(controller::CpuProfile cpu_profile) {
  switch (cpu_profile) {
    case controller::CpuProfile::light: return scheduler::TimeSlice::brief;
    case controller::CpuProfile::backlogged: return scheduler::TimeSlice::batch;
    case controller::CpuProfile::hogging: return scheduler::TimeSlice::patient;
    case controller::CpuProfile::heavy: break;
  }
  return scheduler::TimeSlice::usual;
}

}  // namespace

ControlLoop::ControlLoop(Topology& topology, Findings& findings, const PipelineOptions& options,
                         LogSink log)
    : log_{std::move(log)},
      stuck_after_{to_seconds(options.stuck_after)},
      findings_{findings},
      allocator_{scheduler::usable_cores(), options.max_threads},
      needs_(topology.nodes().size()) {
  for (const auto& node : topology.nodes()) {
    StageState& state = stages_.emplace_back();
    state.node = node.get();
    state.queue_node = dynamic_cast<QueueNode*>(state.node);
    if (state.queue_node == nullptr) {
      allocator_.add_stage(1, node->least_threads());
      continue;
    }
    const StageOptions& stage = state.queue_node->options();
    allocator_.add_stage(stage.weight, node->least_threads());
    state.controller = stage.controller ? stage.controller() : adaptive()();
    if (stage.latency_target) {
      state.admission.emplace(to_seconds(*stage.latency_target));
    }
  }
}

bool ControlLoop::tick(TimePoint now, Duration interval, bool draining) {
  const bool active = poll_stages(now, interval);
  sample_stages(sample_scheduler_.choose(needs_), now, interval, draining);
  // The supervisor is about to sleep, and a source's last verdict must not stand meanwhile.
  for (std::size_t stage = 0; !active && stage < stages_.size(); ++stage) {
    if (!std::exchange(stages_[stage].idle, true)) {
      findings_.add_idle(stage, now);
    }
  }
  return active;
}

void ControlLoop::skip_tick(TimePoint now, Duration interval) {
  poll_stages(now, interval);
  for (StageState& state : stages_) {
    if (!state.idle) {
      state.node->sample(now, std::exchange(state.unsampled, {}));
    }
  }
}

void ControlLoop::last_tick(TimePoint now, Duration interval, bool draining) {
  poll_stages(now, interval);
  std::vector<std::size_t> stages;
  for (std::size_t stage = 0; stage < needs_.size(); ++stage) {
    if (needs_[stage] != Need::none) {
      stages.push_back(stage);
    }
  }
  sample_stages(stages, now, interval, draining);
}

bool ControlLoop::poll_stages(TimePoint now, Duration interval) {
  bool active = false;
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    StageState& state = stages_[stage];
    const WorkState work_state = state.node->work_state();
    needs_[stage] = need_of(stage, work_state);
    const bool was_idle = std::exchange(state.idle, work_state == WorkState::idle);
    if (!state.idle) {
      if (was_idle) {
        findings_.add_busy(stage, now);
      }
      state.node->supervise(now);
      state.unsampled += interval;
      active = active || state.queue_node != nullptr;
      continue;
    }
    allocator_.observe_idle(stage, state.node->threads());
    if (!was_idle) {
      state.unsampled = {};
      state.behind = false;
      findings_.add_idle(stage, now);
      if (state.queue_node != nullptr) {
        state.queue_node->set_throttle({});
      }
    }
  }
  return active;
}

ControlLoop::Need ControlLoop::need_of(std::size_t stage, WorkState work_state) const {
  if (work_state == WorkState::idle) {
    return Need::none;
  }
  const StageState& state = stages_[stage];
  const bool pressing = state.unsettled_samples > 0 || allocator_.throttle(stage) ||
                        (work_state == WorkState::behind && (!state.behind || state.admission));
  return pressing ? Need::pressing : Need::routine;
}

void ControlLoop::sample_stages(std::span<const std::size_t> stages, TimePoint now,
                                Duration interval, bool draining) {
  samples_.clear();
  for (const std::size_t stage : stages) {
    StageState& state = stages_[stage];
    const Sample sample = state.node->sample(now, std::exchange(state.unsampled, {}));
    if (sample.interval > 0) {
      if (state.queue_node != nullptr) {
        allocator_.set_weight(stage, state.queue_node->weight());
      }
      allocator_.observe(stage, sample);
      samples_.push_back({stage, sample});
    }
  }
  allocator_.divide();
  for (auto& [stage, sample] : samples_) {
    StageState& state = stages_[stage];
    allocator_.apply(stage, sample);
    if (state.queue_node != nullptr) {
      apply_decisions(stage, sample, now);
    }
    const bool at_knee = state.controller && state.controller->at_knee();
    const Verdict verdict =
        controller::judge(sample, at_knee, state.patience.stuck_after(sample, stuck_after_));
    findings_.add(stage, sample, verdict, draining);
    if (state.queue_node != nullptr && (verdict != Verdict::stuck || reports_stuck_stages_)) {
      report_if_stuck(state, sample);
    }
  }
  findings_.end_tick(now, to_seconds(interval));
}

void ControlLoop::apply_decisions(std::size_t stage, const Sample& sample, TimePoint now) {
  StageState& state = stages_[stage];
  state.behind = sample.backlog > 0;
  state.unsettled_samples = std::max(state.unsettled_samples - 1, 0);
  state.queue_node->set_throttle(allocator_.throttle(stage));
  state.queue_node->set_time_slice(slice_for(allocator_.cpu_profile(stage)));
  state.queue_node->queue()->set_hedged(allocator_.hedged(stage));
  if (state.admission) {
    constexpr auto no_limit = static_cast<double>(QueueOptions::capacity_limit);
    const double limit = std::min(
        state.admission->limit(sample, state.queue_node->rate()).value_or(no_limit), no_limit);
    state.queue_node->queue()->intake().set_admission_limit(static_cast<std::int64_t>(limit));
  }
  try {
    if (!state.node->finished() && !sample.halted && !sample.breaker_open) {
      resize(stage, sample, now);
    }
  } catch (...) {
    state.controller = adaptive()();
    log_(std::format("{}: its controller threw, and `adaptive` takes over: {}", state.node->name(),
                     describe(std::current_exception())));
  }
}

// The next report needs an event twice as old, so a stage whose events are all long soon goes
// quiet.
void ControlLoop::report_if_stuck(StageState& state, const Sample& sample) {
  const double age = sample.oldest_in_flight;
  if (age > std::max(stuck_after_, 2 * state.longest_reported) &&
      state.queue_node->timeout() == no_timeout) {
    state.longest_reported = age;
    log_(std::format("{}: a worker has been inside one event for {:.1f}s, and there is no timeout",
                     state.node->name(), age));
  }
}

void ControlLoop::resize(std::size_t stage, const Sample& sample, TimePoint now) {
  StageState& state = stages_[stage];
  auto [workers, reason] = state.controller->decide(sample);
  if (workers > sample.max_workers && sample.max_workers < sample.workers) {
    reason = "other stages need their share of max_threads";
  }
  if (sample.workers < sample.min_workers) {
    reason = "a spare worker gets past a busy neighbour";
  }
  workers = std::clamp(workers, sample.min_workers, sample.max_workers);
  if (sample.async) {
    workers = workers > sample.workers && memory_is_short(now) ? sample.workers : workers;
  } else if (workers > sample.threads) {
    workers = memory_is_short(now) ? sample.threads : allocator_.grant(stage, workers);
  }
  if (workers != sample.workers && state.queue_node->resize(workers) != sample.workers) {
    state.unsettled_samples = samples_to_settle;
    findings_.add_resize(stage, reason);
  }
}

bool ControlLoop::memory_is_short(TimePoint now) {
  if (now - memory_checked_ > std::chrono::milliseconds{100}) {
    memory_checked_ = now;
    memory_short_ = scheduler::memory_is_short();
  }
  return memory_short_;
}

}  // namespace seda::detail
