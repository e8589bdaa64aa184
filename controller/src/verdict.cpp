#include "seda/controller/verdict.hpp"

#include <algorithm>
#include <limits>

#include "seda/controller/fading.hpp"

namespace seda {

std::string_view to_string(Verdict verdict) {
  switch (verdict) {
    case Verdict::idle: return "idle";
    case Verdict::keeping_up: return "keeping_up";
    case Verdict::cpu_bound: return "cpu_bound";
    case Verdict::starved: return "starved";
    case Verdict::contended: return "contended";
    case Verdict::backpressured: return "backpressured";
    case Verdict::rate_limited: return "rate_limited";
    case Verdict::stuck: return "stuck";
    case Verdict::breaker_open: return "breaker_open";
  }
  return "unknown";
}

namespace controller {
namespace {

Verdict longest_held(const std::array<double, verdict_count>& seconds) {
  return static_cast<Verdict>(std::ranges::max_element(seconds) - seconds.begin());
}

}  // namespace

Verdict judge(const Sample& sample, bool at_knee, double stuck_after) {
  if (sample.halted || sample.breaker_open) {
    return sample.halted ? Verdict::stuck : Verdict::breaker_open;
  }
  const WorkerTime& time = sample.time;
  if (time.busy() == 0 && sample.backlog == 0) {
    return Verdict::idle;
  }
  if (sample.oldest_in_flight > stuck_after && (sample.ordered || sample.ended() == 0)) {
    return Verdict::stuck;
  }
  const double capacity = sample.worker_seconds();
  if (time.downstream > capacity / 4) {
    return Verdict::backpressured;
  }
  const bool time_to_spare = time.busy() < capacity * 0.8;
  if (sample.paced && sample.backlog > 0 && time_to_spare) {
    return Verdict::rate_limited;
  }
  constexpr std::size_t more_than_a_burst = 50;
  if ((sample.awaits_keys || sample.awaits_retries) && time_to_spare &&
      (sample.overflowing || sample.backlog > more_than_a_burst)) {
    return Verdict::contended;
  }
  if (time_to_spare || !sample.behind()) {
    return Verdict::keeping_up;
  }
  const double usable = std::min(sample.cores * sample.interval, capacity);
  if (time.on_cpu + time.awaiting_cpu > usable * 0.8) {
    return Verdict::cpu_bound;
  }
  return at_knee ? Verdict::contended : Verdict::starved;
}

bool is_limiting(Verdict verdict) {
  return verdict != Verdict::idle && verdict != Verdict::keeping_up &&
         verdict != Verdict::backpressured;
}

bool is_halting(Verdict verdict) {
  return verdict == Verdict::stuck || verdict == Verdict::breaker_open;
}

double StuckThreshold::stuck_after(const Sample& sample, double most) {
  constexpr double least = 2;
  constexpr double times_the_longest = 20;
  if (sample.timings.runs > 0) {
    longest_run_ = std::max(0.99 * longest_run_, sample.timings.sum / sample.timings.runs);
  }
  silence_ = sample.ended() > 0 ? 0 : silence_ + sample.interval;
  if (sample.ordered && silence_ < least / 2) {
    // Other events end, but their results cannot leave.
    return std::min(most, std::max(most / 2, times_the_longest * longest_run_));
  }
  const bool known_quick = longest_run_ > 0 && sample.backlog > 0;
  const double limit =
      known_quick ? std::min(most, std::max(least, times_the_longest * longest_run_)) : most;
  return sample.ordered || silence_ >= limit / 2 ? limit : std::numeric_limits<double>::infinity();
}

void RecentVerdict::fade(double seconds) {
  constexpr double memory_seconds = 0.7;
  const Fading fading{seconds, memory_seconds};
  for (double& held : seconds_) {
    fading.fade(held);
  }
  fading.fade(offered_, ended_, service_, capacity_);
}

// A halting verdict must end as soon as the halt does, so its time is counted as keeping up.
void RecentVerdict::add(const Sample& sample, Verdict verdict) {
  if (verdict == Verdict::idle) {
    add_pause(sample.interval);
    return;
  }
  fade(sample.interval);
  latest_ = verdict;
  pause_ = 0;
  seconds_.at(static_cast<std::size_t>(is_halting(verdict) ? Verdict::keeping_up : verdict)) +=
      sample.interval;
  offered_ += sample.offered;
  ended_ += sample.ended();
  service_ += sample.time.service();
  capacity_ += sample.worker_seconds();
}

// A stage that runs out of work counts as keeping up for a second, and then as idle.
void RecentVerdict::add_pause(double seconds) {
  fade(seconds);
  pause_ += seconds;
  if (latest_ != Verdict::idle) {
    latest_ = Verdict::keeping_up;
    seconds_.at(static_cast<std::size_t>(latest_)) += std::min(seconds, 1.0);
  }
}

Verdict RecentVerdict::verdict() const {
  if (latest_ == Verdict::idle || pause_ > 1) {
    return Verdict::idle;
  }
  return is_halting(latest_) ? latest_ : longest_held(seconds_);
}

void VerdictHistory::add(Verdict verdict, double seconds) {
  if (verdict != Verdict::idle) {
    seconds_.at(static_cast<std::size_t>(verdict)) += seconds;
  }
}

Verdict VerdictHistory::prevailing() const { return longest_held(seconds_); }

}  // namespace controller
}  // namespace seda
