#include "control_loop.hpp"

#include <algorithm>
#include <format>

#include "seda/controller/adaptive.hpp"
#include "seda/scheduler/os/cpu_count.hpp"
#include "seda/scheduler/os/memory.hpp"

namespace seda::detail {
namespace {

constexpr int samples_to_settle = 10;

scheduler::TimeSlice slice_for(controller::Temper temper) {
  switch (temper) {
    case controller::Temper::light: return scheduler::TimeSlice::brief;
    case controller::Temper::backlogged: return scheduler::TimeSlice::batch;
    case controller::Temper::hogging: return scheduler::TimeSlice::patient;
    case controller::Temper::heavy: break;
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
    Watch& watch = watches_.emplace_back();
    watch.node = node.get();
    watch.queue_node = dynamic_cast<QueueNode*>(watch.node);
    if (watch.queue_node == nullptr) {
      allocator_.add_stage(1, node->least_threads());
      continue;
    }
    const StageOptions& stage = watch.queue_node->options();
    allocator_.add_stage(stage.weight, node->least_threads());
    watch.controller = stage.controller ? stage.controller() : adaptive()();
    if (stage.latency_target) {
      watch.admission.emplace(to_seconds(*stage.latency_target));
    }
  }
}

bool ControlLoop::tick(TimePoint now, Duration interval, bool draining) {
  const bool active = take_pulses(now, interval);
  attend(sample_scheduler_.choose(needs_), now, interval, draining);
  // The supervisor is about to sleep, and a source's last verdict must not stand meanwhile.
  for (std::size_t stage = 0; !active && stage < watches_.size(); ++stage) {
    if (!std::exchange(watches_[stage].idle, true)) {
      findings_.add_idle(stage, now);
    }
  }
  return active;
}

void ControlLoop::pass_over(TimePoint now, Duration interval) {
  take_pulses(now, interval);
  for (Watch& watch : watches_) {
    if (!watch.idle) {
      watch.node->sample(now, std::exchange(watch.unsampled, {}));
    }
  }
}

void ControlLoop::last_tick(TimePoint now, Duration interval, bool draining) {
  take_pulses(now, interval);
  std::vector<std::size_t> stages;
  for (std::size_t stage = 0; stage < needs_.size(); ++stage) {
    if (needs_[stage] != Need::none) {
      stages.push_back(stage);
    }
  }
  attend(stages, now, interval, draining);
}

bool ControlLoop::take_pulses(TimePoint now, Duration interval) {
  bool active = false;
  for (std::size_t stage = 0; stage < watches_.size(); ++stage) {
    Watch& watch = watches_[stage];
    const Pulse pulse = watch.node->pulse();
    needs_[stage] = need_of(stage, pulse);
    const bool was_idle = std::exchange(watch.idle, pulse == Pulse::idle);
    if (!watch.idle) {
      if (was_idle) {
        findings_.add_busy(stage, now);
      }
      watch.node->look_after(now);
      watch.unsampled += interval;
      active = active || watch.queue_node != nullptr;
      continue;
    }
    allocator_.observe_idle(stage, watch.node->threads());
    if (!was_idle) {
      watch.unsampled = {};
      watch.behind = false;
      findings_.add_idle(stage, now);
      if (watch.queue_node != nullptr) {
        watch.queue_node->set_throttle({});
      }
    }
  }
  return active;
}

ControlLoop::Need ControlLoop::need_of(std::size_t stage, Pulse pulse) const {
  if (pulse == Pulse::idle) {
    return Need::none;
  }
  const Watch& watch = watches_[stage];
  const bool pressing = watch.unsettled_samples > 0 || allocator_.throttle(stage) ||
                        (pulse == Pulse::behind && (!watch.behind || watch.admission));
  return pressing ? Need::pressing : Need::routine;
}

void ControlLoop::attend(std::span<const std::size_t> stages, TimePoint now, Duration interval,
                         bool draining) {
  taken_.clear();
  for (const std::size_t stage : stages) {
    Watch& watch = watches_[stage];
    const Sample sample = watch.node->sample(now, std::exchange(watch.unsampled, {}));
    if (sample.interval > 0) {
      if (watch.queue_node != nullptr) {
        allocator_.set_weight(stage, watch.queue_node->weight());
      }
      allocator_.observe(stage, sample);
      taken_.push_back({stage, sample});
    }
  }
  allocator_.divide();
  for (auto& [stage, sample] : taken_) {
    Watch& watch = watches_[stage];
    allocator_.apply(stage, sample);
    if (watch.queue_node != nullptr) {
      steer(stage, sample, now);
    }
    const bool at_knee = watch.controller && watch.controller->at_knee();
    const Verdict verdict =
        controller::judge(sample, at_knee, watch.patience.stuck_after(sample, stuck_after_));
    findings_.add(stage, sample, verdict, draining);
    if (watch.queue_node != nullptr && (verdict != Verdict::stuck || reports_stuck_stages_)) {
      report_if_stuck(watch, sample);
    }
  }
  findings_.end_tick(now, to_seconds(interval));
}

void ControlLoop::steer(std::size_t stage, const Sample& sample, TimePoint now) {
  Watch& watch = watches_[stage];
  watch.behind = sample.backlog > 0;
  watch.unsettled_samples = std::max(watch.unsettled_samples - 1, 0);
  watch.queue_node->set_throttle(allocator_.throttle(stage));
  watch.queue_node->set_time_slice(slice_for(allocator_.temper(stage)));
  watch.queue_node->queue()->set_hedged(allocator_.hedged(stage));
  if (watch.admission) {
    constexpr auto no_limit = static_cast<double>(QueueOptions::capacity_limit);
    const double limit = std::min(
        watch.admission->limit(sample, watch.queue_node->rate()).value_or(no_limit), no_limit);
    watch.queue_node->queue()->intake().set_admission_limit(static_cast<std::int64_t>(limit));
  }
  try {
    if (!watch.node->finished() && !sample.halted && !sample.breaker_open) {
      resize(stage, sample, now);
    }
  } catch (...) {
    watch.controller = adaptive()();
    log_(std::format("{}: its controller threw, and `adaptive` takes over: {}", watch.node->name(),
                     describe(std::current_exception())));
  }
}

// Each report doubles the age that is worth another, so a stage of long events soon goes quiet.
void ControlLoop::report_if_stuck(Watch& watch, const Sample& sample) {
  const double age = sample.oldest_in_flight;
  if (age > std::max(stuck_after_, 2 * watch.longest_reported) &&
      watch.queue_node->timeout() == no_timeout) {
    watch.longest_reported = age;
    log_(std::format("{}: a worker has been inside one event for {:.1f}s, and there is no timeout",
                     watch.node->name(), age));
  }
}

void ControlLoop::resize(std::size_t stage, const Sample& sample, TimePoint now) {
  Watch& watch = watches_[stage];
  auto [workers, reason] = watch.controller->decide(sample);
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
  if (workers != sample.workers && watch.queue_node->resize(workers) != sample.workers) {
    watch.unsettled_samples = samples_to_settle;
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
