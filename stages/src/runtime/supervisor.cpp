#include "supervisor.hpp"

#include <algorithm>

#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {
namespace {

// If the supervisor stays away for longer, the process is taken to have been paused.
constexpr Duration longest_absence = 5 * Supervisor::tick_period;

// A sample that covers a longer pause would show the stages as stuck, or as very slow.
constexpr Duration longest_sampled_pause = std::chrono::milliseconds{250};

}  // namespace

void Supervisor::start(std::function<void()> on_start, std::function<void()> on_end) {
  thread_ = scheduler::start_thread(
      "seda-supervisor", [this, on_start = std::move(on_start), on_end = std::move(on_end)] {
        on_start();
        run();
        on_end();
      });
}

void Supervisor::join() {
  if (thread_.joinable()) {
    thread_.join();
  }
}

void Supervisor::run() {
  last_tick_ = Clock::now();
  bool active = true;
  while (true) {
    const TimePoint now = Clock::now();
    clock_.beat(now, longest_absence);
    if (now >= last_tick_ + tick_period) {
      active = tick(now);
    }
    const TimePoint next_step = shutdown_.advance(now);
    if (shutdown_.ended()) {
      break;
    }
    if (active || shutdown_.requested()) {
      wakeup_.wait_until(std::min(next_step, last_tick_ + tick_period));
    } else {
      sleep_while_idle(next_step);
      active = true;
    }
  }
  const TimePoint now = Clock::now();
  clock_.beat(now, Duration::max());
  topology_.free_stalled_events(now);
  control_loop_.last_tick(now, now - last_tick_, shutdown_.requested());
}

bool Supervisor::tick(TimePoint now) {
  topology_.free_stalled_events(now);
  const Duration interval = now - std::exchange(last_tick_, now);
  const Duration paused = clock_.paused(now);
  if (paused - std::exchange(paused_at_last_tick_, paused) > longest_sampled_pause) {
    control_loop_.skip_tick(now, interval);
    return true;
  }
  return control_loop_.tick(now, interval, shutdown_.requested());
}

// The supervisor sets `asleep_` and then checks the workers. A worker is counted as awake and then
// checks `asleep_`. So at least one sees the other: no worker runs unsupervised, and none leaves a
// retry behind unseen.
void Supervisor::sleep_while_idle(TimePoint until) {
  asleep_ = true;
  if (std::ranges::none_of(topology_.workers(),
                           [](QueueNode* node) { return node->work_state() != WorkState::idle; })) {
    clock_.beat(Clock::now(), Duration::max());
    wakeup_.wait_until(until);
    last_tick_ = Clock::now();
  }
  asleep_ = false;
}

}  // namespace seda::detail
