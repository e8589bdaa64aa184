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

Duration ChildMeter::sample_if_due(pid_t child, TimePoint now) {
  const Duration waited = waited_ + (now - wait_began_);
  if (waited >= next_sample_) {
    sample(child, waited, true);
  }
  return next_sample_ - waited;
}

void ChildMeter::end_wait(pid_t child, TimePoint now) {
  waited_ += now - wait_began_;
  if (waited_ >= next_sample_) {
    sample(child, waited_, false);
  }
}

void ChildMeter::report(double cpu_share, double awaiting_share) {
  reported_cpu_share = cpu_share;
  TimeMeter::Member::delegate(cpu_share, std::min(awaiting_share, 1 - cpu_share));
}

void ChildMeter::sample(pid_t child, Duration waited, bool at_work) {
  const scheduler::ProcessUsage usage = scheduler::probe_process_tree(child);
  const Duration interval = waited - std::exchange(sampled_at_, waited);
  const Duration gap = std::min(3 * waited, longest_gap);
  next_sample_ = waited + gap;
  cpu_reported_ += from_seconds(reported_cpu_share * to_seconds(interval));
  const double on_cpu = share(usage.cpu - std::exchange(cpu_, usage.cpu), interval);
  const double queued =
      share(usage.run_queue - std::exchange(run_queue_, usage.run_queue), interval);
  if (at_work && usage.runnable) {
    // The kernel's run-queue time leaves out the current wait, and processes that have ended.
    awaiting_seconds_ += (1 - on_cpu) * to_seconds(interval);
    report(on_cpu, 1);
  } else if (at_work) {
    // The child is asleep, and may only have been starting up. So predict no more CPU time than it
    // has used and is still unreported.
    awaiting_seconds_ += queued * to_seconds(interval);
    report(share(usage.cpu - cpu_reported_, gap), queued * share(interval, gap));
  } else {
    cpu_reported_ = usage.cpu;
    report(on_cpu, queued);
  }
}

void ChildMeter::report_total(pid_t child, Duration cpu) const {
  thread_local TimePoint gauged_at;
  thread_local double awaiting = 0;
  if (sampled_at_ > Duration{}) {
    awaiting = awaiting_seconds_ / to_seconds(sampled_at_);
  } else if (const TimePoint now = Clock::now(); now - gauged_at >= longest_gap / 4) {
    gauged_at = now;
    awaiting = share(scheduler::probe_process_tree(child).run_queue, waited_);
  }
  report(share(cpu, waited_), awaiting);
}

}  // namespace seda::builtin
