#include "seda/stages/detail/schedule.hpp"

#include <format>
#include <stdexcept>
#include <utility>

#include "runtime/blocking_tasks.hpp"
#include "seda/stages/report.hpp"

namespace seda::detail {
namespace {

// The context of one tick. It lives until the stages that got the tick are done with it.
class Tick final : public EventContext {
 public:
  explicit Tick(std::shared_ptr<TimerEntry> timer) : timer_{std::move(timer)} {}

  [[nodiscard]] bool is_inherited() const override { return false; }
  [[nodiscard]] std::optional<Cause> lapse() const override {
    return timer_->cancelled() ? std::optional{Cause::cancelled} : std::nullopt;
  }

 private:
  std::shared_ptr<TimerEntry> timer_;
};

TimePoint later(TimePoint time, Duration delay) {
  return delay >= never - time ? never : time + delay;
}

}  // namespace

TimerTiming TimerTiming::every(Duration period, TimePoint now) {
  if (period <= Duration{}) {
    throw std::invalid_argument{"seda: the period of a timer must be above zero"};
  }
  return {later(now, period), period};
}

std::uint64_t TimerTiming::advance(TimePoint now) {
  const auto missed = std::max(now - due, Duration{}) / period;
  due = later(due + (missed * period), period);
  return static_cast<std::uint64_t>(missed);
}

class Schedule::Source final : public Handler {
 public:
  explicit Source(std::shared_ptr<Schedule> schedule) : schedule_{std::move(schedule)} {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() override {
    blocking_tasks_.join();
    schedule_->cancel_the_rest();
    schedule_->discard();
  }

  void run(WorkerContext& context) override {
    constexpr std::size_t most_discarded_here = 10'000;  // More would hold up the stop.
    schedule_->run(context);
    if (schedule_->cancel_the_rest() <= most_discarded_here) {
      schedule_->discard();
    } else {
      blocking_tasks_.run([this] { schedule_->discard(); });
    }
  }

  void annotate(StageReport& report) const override {
    report.skipped = report.ticks_skipped = schedule_->skipped_;
    report.cancelled = schedule_->cancelled_;
  }

 private:
  std::shared_ptr<Schedule> schedule_;
  BlockingTasks blocking_tasks_{"seda-timers"};
};

std::unique_ptr<Handler> Schedule::source_of(std::shared_ptr<Schedule> schedule) {
  return std::make_unique<Source>(std::move(schedule));
}

bool Schedule::add(const std::shared_ptr<TimerEntry>& entry) {
  if (stopping_) {
    return false;  // Without the clock's lock, which discard() may hold for long.
  }
  if (clock_.size() >= limit) {
    throw std::length_error{std::format("seda: a stream can have {} timers pending", limit)};
  }
  if (!entry->repeats()) {
    return clock_.add(entry, entry->timing_.due);
  }
  const std::scoped_lock lock{mutex_};
  return clock_.add(entry, entry->timing_.due) && periodic_.insert(entry).second;
}

bool Schedule::cancel(const std::shared_ptr<TimerEntry>& entry) {
  const std::scoped_lock lock{mutex_};
  if (shut_ || !entry->end(TimerEntry::State::cancelled)) {
    return false;
  }
  if (entry->repeats()) {
    periodic_.erase(entry);
  }
  ++cancelled_;  // Counted first, since the stream may end with the removal.
  clock_.remove(*entry);
  return true;
}

void Schedule::close() {
  std::set<std::shared_ptr<TimerEntry>> periodic;
  const std::scoped_lock lock{mutex_};
  if (stopping_) {
    return;
  }
  clock_.close();
  periodic.swap(periodic_);
  for (const auto& entry : periodic) {
    entry->end(TimerEntry::State::ended);
    clock_.remove(*entry);
  }
}

// A stop has three steps: begin_stop(), cancel_the_rest() and discard(). Only the last takes a time
// that grows with the number of timers.
void Schedule::begin_stop() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  clock_.close();
}

// Returns how many timers are left to discard. Periodic ones end without counting as cancelled.
std::size_t Schedule::cancel_the_rest() {
  begin_stop();
  const std::scoped_lock lock{mutex_};
  const std::size_t left = clock_.size();
  if (!std::exchange(shut_, true)) {
    cancelled_ += left - periodic_.size();
  }
  return left;
}

void Schedule::discard() {
  std::set<std::shared_ptr<TimerEntry>> periodic;  // Destroyed after the lock is released.
  clock_.shut();
  const std::scoped_lock lock{mutex_};
  periodic.swap(periodic_);
}

void Schedule::run(WorkerContext& context) {
  const std::stop_token& stop = context.stop_token();
  const std::stop_callback on_stop{stop, [this] { begin_stop(); }};
  for (bool last = false; !last;) {
    last = stop.stop_requested();
    const std::vector<scheduler::AlarmPtr> due = clock_.wait(stop);
    last = last || due.empty();
    for (const scheduler::AlarmPtr& alarm : due) {
      fire(std::static_pointer_cast<TimerEntry>(alarm), context.emitter().port(0));
    }
  }
}

void Schedule::fire(const std::shared_ptr<TimerEntry>& entry, Port& port) {
  if (entry->repeats()) {
    tick(entry, port);
  } else if (entry->end(TimerEntry::State::ended)) {
    entry->send(port, nullptr);
  }
}

void Schedule::tick(const std::shared_ptr<TimerEntry>& entry, Port& port) {
  if (const std::scoped_lock lock{mutex_}; stopping_) {
    periodic_.erase(entry);
    entry->end(TimerEntry::State::ended);
    return;
  }
  const bool overlaps = !entry->last_tick_.expired();
  if (!overlaps && entry->state_ == TimerEntry::State::pending) {
    const scheduler::EventContextPtr event_context = std::make_shared<Tick>(entry);
    entry->last_tick_ = event_context;
    entry->send(port, event_context);
  }
  const std::uint64_t skipped = entry->timing_.advance(Clock::now()) + (overlaps ? 1 : 0);
  entry->skipped_ += skipped;
  skipped_ += skipped;
  const std::scoped_lock lock{mutex_};
  if (periodic_.contains(entry) && !clock_.add(entry, entry->timing_.due)) {
    periodic_.erase(entry);
    entry->end(TimerEntry::State::ended);
  }
}

}  // namespace seda::detail
