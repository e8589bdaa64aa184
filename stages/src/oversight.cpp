#include "oversight.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "seda/controller/adaptive.hpp"
#include "seda/scheduler/cpu_count.hpp"

namespace seda::detail {

Oversight::Oversight(Topology& topology, Journal& journal)
    : journal_{journal}, cores_{scheduler::usable_cores()} {
  for (const auto& node : topology.nodes()) {
    Watch& watch = watches_.emplace_back();
    watch.node = node.get();
    watch.worker_node = dynamic_cast<WorkerNode*>(node.get());
    if (watch.worker_node != nullptr) {
      const ControllerFactory& chosen = watch.worker_node->options().controller;
      watch.controller = chosen ? chosen() : adaptive()();
    }
  }
}

bool Oversight::tick(TimePoint now, Duration interval, bool draining) {
  bool active = false;
  for (Watch& watch : watches_) {
    watch.sample = watch.node->sample(now, interval);
    if (watch.sample) {
      watch.sample->cores = cores_;
      active = active || watch.worker_node != nullptr;
      if (watch.controller && !watch.node->finished()) {
        resize(watch, *watch.sample);
      }
    }
  }
  record(to_seconds(interval), draining);
  return active;
}

void Oversight::resize(Watch& watch, const Sample& sample) {
  try {
    const Decision decision = watch.controller->decide(sample);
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
    if (!watch.sample) {
      continue;
    }
    const Sample& sample = *watch.sample;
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
