#include "child_meter.hpp"

#include <algorithm>
#include <utility>

#include "seda/scheduler/thread_probe.hpp"
#include "seda/scheduler/time_meter.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;
using scheduler::TimeMeter;

constexpr Duration longest_gap = 250ms;

double share(Duration part, Duration whole) {
  return std::clamp(to_seconds(part) / to_seconds(std::max(whole, Duration{1})), 0.0, 1.0);
}

}  // namespace

Duration ChildMeter::keep_watch(pid_t child, TimePoint now) {
  const Duration waited = waited_ + (now - wait_began_);
  if (waited >= next_look_) {
    look(child, waited, true);
  }
  return next_look_ - waited;
}

void ChildMeter::end_wait(pid_t child, TimePoint now) {
  waited_ += now - wait_began_;
  if (waited_ >= next_look_) {
    look(child, waited_, false);
  }
}

void ChildMeter::look(pid_t child, Duration waited, bool at_work) {
  const scheduler::ProcessUsage usage = scheduler::probe_process_tree(child);
  const Duration interval = waited - std::exchange(looked_at_, waited);
  const double on_cpu = share(usage.cpu - std::exchange(cpu_, usage.cpu), interval);
  const double queued =
      share(usage.run_queue - std::exchange(run_queue_, usage.run_queue), interval);
  // The kernel's figure lacks a wait that is going on, and those of processes that have ended.
  const double awaiting = at_work && usage.runnable ? 1 - on_cpu : std::min(queued, 1 - on_cpu);
  awaiting_seconds_ += awaiting * to_seconds(interval);
  next_look_ = waited + std::min(3 * waited, longest_gap);
  TimeMeter::Member::delegate(on_cpu, awaiting);
}

void ChildMeter::sum_up(pid_t child, Duration cpu) const {
  thread_local TimePoint gauged_at;
  thread_local double awaiting = 0;
  if (looked_at_ > Duration{}) {
    awaiting = awaiting_seconds_ / to_seconds(looked_at_);
  } else if (const TimePoint now = Clock::now(); now - gauged_at >= longest_gap / 4) {
    gauged_at = now;
    awaiting = share(scheduler::probe_process_tree(child).run_queue, waited_);
  }
  const double on_cpu = share(cpu, waited_);
  TimeMeter::Member::delegate(on_cpu, std::min(awaiting, 1 - on_cpu));
}

}  // namespace seda::builtin
