#include "child_meter.hpp"

#include <algorithm>
#include <utility>

#include "seda/scheduler/os/thread_probe.hpp"
#include "seda/scheduler/pool/time_meter.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;
using scheduler::TimeMeter;

constexpr Duration longest_gap = 250ms;

thread_local double reported_cpu_share = 0;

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

void ChildMeter::report(double cpu_share, double awaiting_share) {
  reported_cpu_share = cpu_share;
  TimeMeter::Member::delegate(cpu_share, std::min(awaiting_share, 1 - cpu_share));
}

void ChildMeter::look(pid_t child, Duration waited, bool at_work) {
  const scheduler::ProcessUsage usage = scheduler::probe_process_tree(child);
  const Duration interval = waited - std::exchange(looked_at_, waited);
  const Duration gap = std::min(3 * waited, longest_gap);
  next_look_ = waited + gap;
  cpu_reported_ += from_seconds(reported_cpu_share * to_seconds(interval));
  const double on_cpu = share(usage.cpu - std::exchange(cpu_, usage.cpu), interval);
  const double queued =
      share(usage.run_queue - std::exchange(run_queue_, usage.run_queue), interval);
  if (at_work && usage.runnable) {
    // The kernel's figure lacks the wait that is going on, and those of processes that have ended.
    awaiting_seconds_ += (1 - on_cpu) * to_seconds(interval);
    report(on_cpu, 1);
  } else if (at_work) {
    // It may only have been starting up, so nothing is expected of it but what is still unreported.
    awaiting_seconds_ += queued * to_seconds(interval);
    report(share(usage.cpu - cpu_reported_, gap), queued * share(interval, gap));
  } else {
    cpu_reported_ = usage.cpu;
    report(on_cpu, queued);
  }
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
  report(share(cpu, waited_), awaiting);
}

}  // namespace seda::builtin
