#include "seda/scheduler/pool/time_meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace seda::scheduler {
namespace {

constexpr int threads_examined = 4;
constexpr std::size_t clocks_per_reading = 4;
constexpr std::size_t silent_clocks_per_reading = 16;

// Less time than this is not worth a system call.
constexpr Duration worth_asking = std::chrono::milliseconds{2};

constexpr Duration slow_gauging_period = std::chrono::milliseconds{500};

thread_local TimeMeter::Member* member_of_this_thread = nullptr;

// The growth of a total since `last`, which is brought up to date.
Duration advance(Duration& last, Duration total) {
  const Duration growth = std::max(total - last, Duration{});
  last += growth;
  return growth;
}

}  // namespace

TimeMeter::Member::Member(TimeMeter& meter)
    : meter_{meter}, thread_{::gettid()}, probe_{meter.tasks_folder_} {
  read_ = examined_ = {.at = Clock::now(), .cpu = probe_.cpu_time()};
  begin_work(read_.at);
  member_of_this_thread = this;
  const std::scoped_lock lock{meter_.mutex_};
  meter_.members_.push_back(this);
}

TimeMeter::Member::~Member() {
  withdraw();
  member_of_this_thread = nullptr;
  const std::scoped_lock lock{meter_.mutex_};
  std::erase(meter_.withdrawn_, this);
}

void TimeMeter::Member::withdraw() {
  const std::scoped_lock lock{meter_.mutex_};
  if (std::erase(meter_.members_, this) > 0) {
    meter_.measure(*this, Clock::now(), true);
    meter_.withdrawn_.push_back(this);
  }
}

void TimeMeter::Member::delegate(double cpu_share, double awaiting_share) {
  if (Member* const member = member_of_this_thread) {
    member->delegated_cpu_.store(cpu_share, std::memory_order_relaxed);
    member->delegated_awaiting_.store(awaiting_share, std::memory_order_relaxed);
  }
}

void TimeMeter::Member::end_run(TimePoint now) {
  run_begun_.store(now, std::memory_order_relaxed);
  if (now - noted_at_ >= worth_asking) {
    noted_at_ = now;
    noted_cpu_.store(probe_.cpu_time(), std::memory_order_relaxed);
  }
}

// Adds a member's time since its last reading to `unread_`.
void TimeMeter::measure(Member& member, TimePoint now, bool ask_kernel) {
  Member::Totals& read = member.read_;
  const Duration elapsed = std::max(now - read.at, Duration{});
  read.at += elapsed;
  const Duration busy = advance(read.busy, member.busy_.total(now));
  unread_.idle += std::max(elapsed - busy, Duration{});
  member.was_busy_ = busy > Duration{};
  if (!member.was_busy_) {
    return;
  }
  const Duration downstream =
      std::min(busy, advance(read.downstream, member.downstream_.total(now)));
  unread_.downstream += downstream;
  unread_.blocked += busy - downstream;
  const double working = to_seconds(busy - downstream);
  unread_.on_cpu += from_seconds(working * member.delegated_cpu_.load(std::memory_order_relaxed));
  unread_.awaiting_cpu +=
      from_seconds(working * member.delegated_awaiting_.load(std::memory_order_relaxed));
  unread_.on_cpu +=
      advance(read.cpu, ask_kernel ? member.probe_.cpu_time()
                                   : member.noted_cpu_.load(std::memory_order_relaxed));
}

// Estimates what share of the member's time off the CPU was spent waiting for a CPU. Returns
// nothing if the member has hardly been off the CPU.
std::optional<TimeMeter::Evidence> TimeMeter::examine(Member& member, Duration interval,
                                                      double cpu_share) {
  const Member::Totals& now = member.read_;
  const Member::Totals last = member.examined_;
  const Duration working = now.busy - last.busy - (now.downstream - last.downstream);
  if (!member.was_busy_ || working - (now.cpu - last.cpu) < worth_asking) {
    return std::nullopt;
  }
  member.examined_ = now;
  member.examined_.cpu = member.probe_.cpu_time();
  const Duration cpu = member.examined_.cpu - last.cpu;
  const std::optional<Duration> run_queue = member.probe_.run_queue_time();
  const Duration credited = advance(member.run_queue_examined_, run_queue.value_or(Duration{}));
  if (!run_queue || (now.at - last.at) / 10 > interval || working <= cpu) {
    // The kernel's totals are missing or too old, so use the thread's current state. The chance of
    // finding a thread runnable is its share of time on a CPU or waiting for one.
    member.gauge_ = {};
    const double runnable = member.probe_.runnable() ? 1 : 0;
    return Evidence{(runnable - cpu_share) / (1 - cpu_share), true};
  }
  const bool starved = cpu == Duration{} && member.probe_.runnable();
  return Evidence{member.gauge_.share({working - cpu, credited, starved}), false};
}

// Updates `awaiting_share_` from a few threads, or from only one if that one shows no change.
void TimeMeter::gauge_waits(Duration interval, double cpu_share) {
  double sum = 0;
  int examined = 0;
  for (auto member = members_.begin(); member != members_.end() && examined < threads_examined;
       ++member) {
    if (const auto evidence = examine(**member, interval, std::min(cpu_share, 0.9))) {
      sum += evidence->awaiting_share;
      if (++examined == 1 && !evidence->rough && std::abs(sum - awaiting_share_) <= 0.1) {
        break;
      }
    }
  }
  if (examined > 0) {
    awaiting_share_ = std::clamp(sum / examined, 0.0, 1.0);
  }
}

TimeSplit TimeMeter::read(TimePoint now, bool closely) {
  const std::scoped_lock lock{mutex_};
  // In a large pool, the CPU times come from the threads' own notes. A thread in a long event makes
  // no notes, so the kernel is asked about a few such threads in turn.
  const std::size_t turns = 1 + (members_.size() / silent_clocks_per_reading);
  std::size_t turn = ++readings_;
  for (Member* member : members_) {
    const bool silent = member->noted_cpu_.load(std::memory_order_relaxed) <= member->read_.cpu;
    const bool its_turn = ++turn % turns == 0;
    measure(*member, now, members_.size() <= clocks_per_reading || (silent && its_turn));
  }
  TimeSplit split = std::exchange(unread_, {});
  const Duration working = split.blocked;
  split.on_cpu = std::min(split.on_cpu, working);
  if (const Duration interval = now - gauged_at_;
      working > Duration{} && (closely || interval >= slow_gauging_period)) {
    gauged_at_ = now;
    gauge_waits(interval, to_seconds(split.on_cpu) / to_seconds(working));
  }
  const Duration off_cpu = working - split.on_cpu;
  split.awaiting_cpu =
      std::min(off_cpu, split.awaiting_cpu + from_seconds(to_seconds(off_cpu) * awaiting_share_));
  split.blocked = off_cpu - split.awaiting_cpu;
  return split;
}

std::size_t TimeMeter::blocked_downstream() {
  const std::scoped_lock lock{mutex_};
  return static_cast<std::size_t>(std::ranges::count_if(
      members_, [](const Member* member) { return member->downstream_.running(); }));
}

std::vector<Activity> TimeMeter::activities() {
  const std::scoped_lock lock{mutex_};
  std::vector<Activity> found;
  const auto add = [&](const Member& member, Activity::State state) {
    if (member.busy_.running()) {
      const TimePoint begun = member.run_begun_.load(std::memory_order_relaxed);
      found.push_back({member.thread_, state, Clock::now() - begun});
    }
  };
  for (const Member* member : members_) {
    add(*member,
        member->downstream_.running() ? Activity::State::downstream : Activity::State::busy);
  }
  for (const Member* member : withdrawn_) {
    add(*member, Activity::State::stuck);
  }
  return found;
}

}  // namespace seda::scheduler
