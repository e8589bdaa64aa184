#include "diagnosis.hpp"

#include <algorithm>
#include <format>
#include <vector>

namespace seda::monitor {
namespace {

std::string percent(double share) { return std::format("{:.0f}%", 100 * share); }

// The first stage downstream of `stage`, along blocking queues, that is itself a limit. Null if
// there is none.
const StageReport* culprit_behind(const Report& report, std::size_t stage) {
  std::vector<bool> fed(report.stages.size());
  fed[stage] = true;
  for (std::size_t later = stage + 1; later < report.stages.size(); ++later) {
    const StageReport& reader = report.stages[later];
    fed[later] = reader.queue.when_full == WhenFull::block &&
                 std::ranges::any_of(reader.inputs, [&](const Feed& in) { return fed[in.stage]; });
    if (fed[later] && controller::is_limiting(reader.verdict)) {
      return &reader;
    }
  }
  return nullptr;
}

Diagnosis cpu_bound(const Trend& trend) {
  const double cores = trend.time.on_cpu / trend.seconds;
  const double waiting = trend.share(&WorkerTime::awaiting_cpu);
  if (waiting > 0.3) {
    return {std::format(
                "It lacks CPU: it gets {:.1f} cores, and its workers wait for one {} of the time.",
                cores, percent(waiting)),
            "Raise its weight, give the process more cores, or make the handler cheaper."};
  }
  return {
      std::format("It lacks CPU: it keeps {:.1f} cores busy, which is all that it can use.", cores),
      "Make the handler cheaper, or let it run on more workers and cores."};
}

Diagnosis starved(const StageReport& stage, const Trend& trend) {
  if (trend.timed_out_per_second > trend.completed_per_second) {
    return {"Its workers are blocked until they time out, for most events.",
            "Mend what they wait for, which the stacks show."};
  }
  const std::string blocked = percent(trend.share(&WorkerTime::blocked));
  if (stage.workers_max == 1) {
    return {std::format("Its only worker is blocked {} of the time, and CPU is to spare.", blocked),
            "Let it run on more workers, or shorten the wait, which the stacks show."};
  }
  const char* const limit = stage.kind == StageKind::async ? "in_flight" : "workers";
  return {std::format("Its {} workers are blocked {} of the time, and CPU is to spare.",
                      stage.workers, blocked),
          stage.workers_peak >= stage.workers_max
              ? std::format("Raise {}.max, or shorten the wait, which the stacks show.", limit)
              : "It is still growing. If it stops short, check max_threads and memory."};
}

Diagnosis contended(const StageReport& stage) {
  if (stage.awaits_retries) {
    return {"Its handler keeps failing, and its events are waiting to be retried.",
            "Mend what it calls, or give it a breaker."};
  }
  if (stage.awaits_keys) {
    return {"Its events are queueing behind others with the same key.",
            "Choose a key with more values, or find the slow event in the stacks."};
  }
  return {std::format("More than {} workers did not help, so they queue for a lock or a service.",
                      stage.workers),
          "Find it in the stacks, and give it more capacity."};
}

// Whether no stage reads this one. Readers of `failed` do not count.
bool is_sink(const Report& report, std::size_t stage) {
  return std::ranges::none_of(report.stages, [&](const StageReport& reader) {
    return std::ranges::any_of(
        reader.inputs, [&](const Feed& in) { return in.stage == stage && in.output != "failed"; });
  });
}

Diagnosis backpressured(const Report& report, std::size_t stage, const Trend& trend) {
  const StageReport* culprit = culprit_behind(report, stage);
  if (culprit == nullptr && is_sink(report, stage)) {
    return {std::format("It waits for its destination {} of the time.",
                        percent(trend.share(&WorkerTime::downstream))),
            "The log says whether that is full or out of reach."};
  }
  return {std::format("It waits for a later stage {} of the time.",
                      percent(trend.share(&WorkerTime::downstream))),
          culprit != nullptr ? std::format("Look at {}, which holds it up.", culprit->name)
                             : "Look at the stages after it."};
}

Diagnosis stuck(const StageReport& stage) {
  if (stage.workers_stuck > 0) {
    return {std::format("It has halted, since {} of its workers timed out and did not return.",
                        stage.workers_stuck),
            "See in the stacks where they hang. Only isolating it in a process can end that."};
  }
  return {std::format("Nothing gets out, and one event has been in the handler for {:.0f} s.",
                      to_seconds(stage.oldest_in_flight)),
          "See in the stacks where it hangs, and give the stage a timeout if its type takes one."};
}

}  // namespace

Diagnosis diagnose(const Report& report, std::size_t stage, const Trend& trend) {
  const StageReport& own = report.stages[stage];
  switch (own.verdict) {
    case Verdict::idle: break;
    case Verdict::keeping_up: return {"It keeps up with what it gets."};
    case Verdict::cpu_bound: return cpu_bound(trend);
    case Verdict::starved: return starved(own, trend);
    case Verdict::contended: return contended(own);
    case Verdict::backpressured: return backpressured(report, stage, trend);
    case Verdict::rate_limited:
      return {std::format("Its rate holds it to {:.0f} events a second.",
                          trend.completed_per_second + trend.failed_per_second),
              "Raise its rate, if that is safe."};
    case Verdict::stuck: return stuck(own);
    case Verdict::breaker_open:
      return {
          "Its handler kept failing, so its breaker is open.",
          "Mend what it calls; the reasons are in `failed` or the log. It then resumes by itself."};
  }
  return {own.kind == StageKind::input ? "The program's own threads send through it."
                                       : "It has nothing to do."};
}

}  // namespace seda::monitor
