#include "oversight.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "seda/controller/adaptive.hpp"
#include "seda/scheduler/cpu_count.hpp"
#include "seda/scheduler/memory.hpp"
#include "seda/stages/errors.hpp"

namespace seda::detail {

Oversight::Oversight(Topology& topology, Journal& journal, std::size_t max_threads)
    : journal_{journal},
      allotment_{scheduler::usable_cores(), max_threads},
      max_threads_{max_threads},
      watches_(topology.nodes().size()) {
  std::size_t least_threads = 0;
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    Watch& watch = watches_[i];
    watch.node = topology.nodes()[i].get();
    watch.worker_node = dynamic_cast<WorkerNode*>(watch.node);
    watch.member.min_workers = watch.member.threads = watch.node->report().workers;
    if (watch.worker_node != nullptr) {
      const StageOptions& options = watch.worker_node->options();
      watch.controller = options.controller ? options.controller() : adaptive()();
      watch.member.weight = options.weight;
      watch.member.min_workers = watch.worker_node->pool().status().min;
      if (options.latency_target) {
        watch.admission.emplace(to_seconds(*options.latency_target),
                                options.rate.value_or(std::numeric_limits<double>::infinity()));
      }
    }
    least_threads += watch.member.min_workers;
    members_.push_back(&watch.member);
  }
  if (least_threads > max_threads) {
    throw GraphError{fmt::format("the stages need at least {} threads, but max_threads is {}",
                                 least_threads, max_threads)};
  }
}

bool Oversight::tick(TimePoint now, Duration interval, bool draining) {
  threads_ = 0;
  for (Watch& watch : watches_) {
    observe(watch, now, interval);
  }
  allotment_.apply(members_);
  bool active = false;
  for (Watch& watch : watches_) {
    if (watch.worker_node == nullptr) {
      continue;
    }
    watch.worker_node->pool().set_paused(watch.member.paused);
    if (const auto& sample = watch.member.sample) {
      active = true;
      steer(watch, *sample, now);
    }
  }
  record(to_seconds(interval), draining);
  return active;
}

void Oversight::observe(Watch& watch, TimePoint now, Duration interval) {
  Allotment::Member& member = watch.member;
  member.sample = watch.node->sample(now, interval);
  if (watch.worker_node != nullptr) {
    const scheduler::Pool::Status status = watch.worker_node->pool().status();
    member.threads = watch.node->finished() ? 0 : status.threads;
    member.min_workers = status.min;
  }
  threads_ += member.threads;
}

void Oversight::steer(Watch& watch, const Sample& sample, TimePoint now) {
  watch.worker_node->pool().set_short_slices(watch.member.account.light());
  if (watch.admission) {
    constexpr auto no_limit = static_cast<double>(QueueOptions::capacity_limit);
    const double limit = std::min(watch.admission->limit(sample).value_or(no_limit), no_limit);
    watch.worker_node->queue()->intake().set_admission_limit(static_cast<std::int64_t>(limit));
  }
  if (!watch.node->finished()) {
    resize(watch, sample, now);
  }
}

bool Oversight::memory_is_short(TimePoint now) {
  if (now - memory_checked_ > std::chrono::milliseconds{100}) {
    memory_checked_ = now;
    memory_short_ = scheduler::memory_is_short();
  }
  return memory_short_;
}

void Oversight::resize(Watch& watch, const Sample& sample, TimePoint now) {
  try {
    Decision decision = watch.controller->decide(sample);
    if (decision.workers > sample.max_workers) {
      decision = {sample.max_workers, sample.max_workers < sample.workers
                                          ? "other stages need their share of max_threads"
                                          : decision.reason};
    }
    const std::size_t threads = watch.member.threads;
    if (decision.workers > threads) {
      const std::size_t free =
          memory_is_short(now) ? 0 : max_threads_ - std::min(threads_, max_threads_);
      decision.workers = std::min(decision.workers, threads + free);
      threads_ += decision.workers - threads;
    }
    if (decision.workers != sample.workers &&
        watch.worker_node->pool().resize(decision.workers) != sample.workers) {
      const std::lock_guard lock{mutex_};
      watch.findings.resize_reason = decision.reason;
    }
  } catch (...) {
    watch.controller = adaptive()();
    journal_.log(fmt::format("{}: its controller threw, and `adaptive` takes over: {}",
                             watch.node->name(), describe(std::current_exception())));
  }
}

void Oversight::record(double seconds, bool draining) {
  const std::lock_guard lock{mutex_};
  Watch* bottleneck = nullptr;
  double highest_load = 0;
  for (Watch& watch : watches_) {
    Findings& findings = watch.findings;
    findings.verdict = Verdict::idle;
    if (!watch.member.sample) {
      continue;
    }
    const Sample& sample = *watch.member.sample;
    findings.verdict = controller::judge(sample, watch.controller && watch.controller->at_knee());
    findings.history.add(findings.verdict, seconds);
    findings.time += sample.time;
    if (draining && findings.workers == 0) {
      findings.workers = sample.workers;
    }
    const double load =
        sample.time.service() / (static_cast<double>(sample.workers) * sample.interval);
    if (controller::is_limiting(findings.verdict) && load >= highest_load) {
      highest_load = load;
      bottleneck = &watch;
    }
  }
  if (bottleneck != nullptr) {
    bottleneck->findings.seconds_as_bottleneck += seconds;
  }
  bottleneck_ = bottleneck;
}

void Oversight::annotate(Report& report, bool ended) {
  const std::lock_guard lock{mutex_};
  const Watch* bottleneck = ended ? nullptr : bottleneck_;
  double longest = 0;
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    const Findings& findings = watches_[i].findings;
    StageReport& stage = report.stages[i];
    stage.verdict = ended ? findings.history.prevailing() : findings.verdict;
    stage.time = findings.time;
    stage.resize_reason = findings.resize_reason;
    if (ended && findings.workers != 0) {
      stage.workers = findings.workers;
    }
    if (ended && findings.seconds_as_bottleneck > longest) {
      longest = findings.seconds_as_bottleneck;
      bottleneck = &watches_[i];
    }
  }
  report.bottleneck = bottleneck != nullptr ? bottleneck->node->name() : "";
}

}  // namespace seda::detail
