#include "seda/scheduler/time_meter.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {
namespace {

constexpr int threads_examined = 4;

// Less time off the CPU than this is not worth a look into /proc.
constexpr Duration worth_explaining = std::chrono::milliseconds{2};

// The growth of a total since `last`, which is brought up to date.
Duration advance(Duration& last, Duration total) {
  const Duration growth = std::max(total - last, Duration{});
  last += growth;
  return growth;
}

}  // namespace

TimeMeter::Member::Member(TimeMeter& meter) : meter_{meter}, read_at_{Clock::now()} {
  run_queue_read_ = probe_.run_queue_time().value_or(Duration{});
  cpu_read_ = probe_.cpu_time();
  busy_.start(read_at_);
  const std::lock_guard lock{meter_.mutex_};
  place_ = meter_.members_.insert(meter_.members_.end(), this);
}

TimeMeter::Member::~Member() {
  const std::lock_guard lock{meter_.mutex_};
  meter_.measure(*this, Clock::now());
  meter_.members_.erase(place_);
}

// Adds a member's time since its last reading to `unread_`, and returns its CPU time in that.
Duration TimeMeter::measure(Member& member, TimePoint now) {
  const Duration elapsed = std::max(now - member.read_at_, Duration{});
  member.read_at_ += elapsed;
  const Duration busy = advance(member.busy_read_, member.busy_.total(now));
  unread_.idle += std::max(elapsed - busy, Duration{});
  if (busy == Duration{}) {
    return {};
  }
  const Duration downstream =
      std::min(busy, advance(member.downstream_read_, member.downstream_.total(now)));
  const Duration cpu =
      std::min(busy - downstream, advance(member.cpu_read_, member.probe_.cpu_time()));
  const Duration off_cpu = busy - downstream - cpu;
  unread_.downstream += downstream;
  unread_.on_cpu += cpu;
  unread_.blocked += off_cpu;
  member.off_cpu_unexplained_ += off_cpu;
  return cpu;
}

// Finds how much of a member's recent time off the CPU was spent waiting for one.
TimeMeter::Evidence TimeMeter::examine(Member& member, bool had_cpu) {
  const Duration off_cpu = std::exchange(member.off_cpu_unexplained_, {});
  const std::optional<Duration> run_queue = member.probe_.run_queue_time();
  const Duration credited = run_queue ? advance(member.run_queue_read_, *run_queue) : Duration{};
  // The kernel credits a wait only when it ends, so a thread that is starved right now would look
  // blocked. Its state tells, and what is credited here in advance is not credited again.
  if ((!run_queue || (!had_cpu && credited < off_cpu)) &&
      member.probe_.runnable().value_or(false)) {
    member.run_queue_read_ += off_cpu - credited;
    return {off_cpu, off_cpu};
  }
  return {off_cpu, std::min(credited, off_cpu)};
}

TimeSplit TimeMeter::read(TimePoint now) {
  const std::lock_guard lock{mutex_};
  Evidence evidence;
  int examined = 0;
  for (Member* member : members_) {
    const bool had_cpu = measure(*member, now) > Duration{};
    if (examined < threads_examined && member->off_cpu_unexplained_ >= worth_explaining) {
      ++examined;
      const Evidence found = examine(*member, had_cpu);
      evidence.off_cpu += found.off_cpu;
      evidence.awaiting_cpu += found.awaiting_cpu;
    }
  }
  if (examined > 0) {
    awaiting_share_ = to_seconds(evidence.awaiting_cpu) / to_seconds(evidence.off_cpu);
  }
  TimeSplit split = std::exchange(unread_, {});
  split.awaiting_cpu = from_seconds(to_seconds(split.blocked) * awaiting_share_);
  split.blocked = std::max(split.blocked - split.awaiting_cpu, Duration{});
  return split;
}

}  // namespace seda::scheduler
