#include "watchdog.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace seda::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration grace = 100ms;
constexpr Duration longest_wait_for_a_thread = 1s;
constexpr Duration stand_in_period = 10ms;

}  // namespace

Watchdog::Watch::Watch(Watchdog& watchdog, Worker& worker, scheduler::Pool::Thread& thread)
    : watchdog_{watchdog}, worker_{worker}, thread_{thread} {
  const std::scoped_lock lock{watchdog_.mutex_};
  watchdog_.watches_.push_back(this);
}

Watchdog::Watch::~Watch() {
  const std::scoped_lock lock{watchdog_.mutex_};
  std::erase(watchdog_.watches_, this);
}

bool Watchdog::Watch::note_return() {
  const std::scoped_lock lock{watchdog_.mutex_};
  stuck_ = false;
  --watchdog_.stuck_;
  watchdog_.waiting_since_ = watchdog_.pipeline_.clock().now();
  watchdog_.set_given_up(false);
  watchdog_.apply_state();
  return watchdog_.setup_.keeps_threads;
}

Watchdog::Watchdog(Setup setup, PipelineContext& pipeline, StageContext& stage,
                   scheduler::Pool& pool)
    : setup_{std::move(setup)},
      pipeline_{pipeline},
      timeout_{stage.timeout},
      queue_{stage.queue},
      pool_{pool},
      blocking_tasks_{setup_.name} {}

void Watchdog::check() {
  armed_ = armed_ || timeout_.load() != no_timeout;
  if (!armed_) {
    return;
  }
  const std::scoped_lock lock{mutex_};
  const TimePoint now = pipeline_.clock().now();
  for (Watch* watch : watches_) {
    inspect(*watch, now);
    fire_token(*watch, now);
  }
  if (stuck_ == 0 && !needs_checks_) {
    return;
  }
  set_given_up(stuck_ > 0 && now - waiting_since_ >= pipeline_.shutdown_timeout());
  if (stuck_ < setup_.max_stuck) {
    short_of_threads_ = short_of_threads_ && !pool_.replenish();
    out_of_threads_ = short_of_threads_ && pool_.threads() == 0;
  }
  if (halted() && !standing_in_.exchange(true) && !blocking_tasks_.start([this] { stand_in(); })) {
    standing_in_ = false;
  }
  apply_state();
}

void Watchdog::inspect(Watch& watch, TimePoint now) {
  Attempt& attempt = watch.worker_.context().attempt();
  if (watch.stuck_) {
    if (attempt.has_returned()) {
      waiting_since_ = now;  // The worker waits for its heir, which a later stage holds up.
    }
    return;
  }
  const Attempt::Number current = attempt.current();
  // Read after the attempt's number, so that the attempt is never taken for older than it is.
  const TimePoint read_at = Clock::now();
  const TimePoint seen = pipeline_.clock().at(read_at);
  const Duration downstream = watch.thread_.downstream().total(read_at);
  // The time blocked may include a pause of the process, and so exceed the running time.
  watch.age_ += std::max(seen - std::exchange(watch.last_seen_, seen) -
                             (downstream - std::exchange(watch.downstream_, downstream)),
                         Duration{});
  if (std::exchange(watch.attempt_, current) != current) {
    watch.age_ = {};
    watch.expired_.reset();
  } else if (watch.expired_) {
    if (now - *watch.expired_ >= grace) {
      take_over(watch, now);
    }
  } else if (watch.age_ >= timeout_.load()) {
    if (auto source = attempt.expire(current)) {
      watch.expired_ = now;
      watch.unfired_ = std::move(source);
    }
  }
}

// The token's callbacks are the user's code and may block, so they get a thread of their own. If
// none can be started for a while, they run here: that risk is better than a certain hang.
void Watchdog::fire_token(Watch& watch, TimePoint now) {
  if (!watch.unfired_) {
    return;
  }
  const auto job = [this, source = *watch.unfired_] {
    pipeline_.enter_thread();
    source.request_stop();
  };
  if (blocking_tasks_.start(job)) {
    watch.unfired_.reset();
  } else if (now - watch.expired_.value_or(now) >= longest_wait_for_a_thread) {
    job();
    watch.unfired_.reset();
  }
}

void Watchdog::take_over(Watch& watch, TimePoint now) {
  Attempt& attempt = watch.worker_.context().attempt();
  if (!attempt.seize()) {
    return;
  }
  if (!blocking_tasks_.start([this, &watch] { inherit(watch); })) {
    attempt.give_back();  // The next check() tries again.
    return;
  }
  watch.stuck_ = true;
  ++stuck_;
  ++heirs_;
  waiting_since_ = now;
  short_of_threads_ = !setup_.keeps_threads;
  apply_state();
  if (!setup_.keeps_threads) {
    pool_.set_aside(watch.thread_);
  }
}

void Watchdog::inherit(Watch& watch) {
  pipeline_.enter_thread();
  std::unique_lock lock{mutex_};  // Waits for take_over() to end.
  lock.unlock();
  watch.worker_.end_stuck_run();
  lock.lock();
  --heirs_;
  apply_state();
  watch.worker_.context().attempt().release();
}

void Watchdog::stand_in() {
  pipeline_.enter_thread();
  scheduler::Stopwatch blocked;
  while (halted() && setup_.stand_in(blocked)) {
    std::this_thread::sleep_for(stand_in_period);
  }
  standing_in_ = false;
}

void Watchdog::set_given_up(bool given_up) {
  if (given_up_.exchange(given_up) != given_up) {
    queue_.set_given_up(given_up);
  }
}

void Watchdog::apply_state() {
  const bool awaits_return = setup_.has_flush && stuck_ > 0 && !given_up_;
  needs_checks_ = halted() || awaits_return || short_of_threads_;
  claims_.set(halted());
  finishing_.set(heirs_ > 0 || awaits_return);
}

void Watchdog::join() { blocking_tasks_.join(); }

}  // namespace seda::detail
