#include "seda/stages/detail/schedule.hpp"

#include <format>
#include <stdexcept>

#include "seda/stages/report.hpp"

namespace seda::detail {
namespace {

// Lives until the stages that got a tick are done with it.
class Tick final : public Tracker {
 public:
  explicit Tick(std::shared_ptr<Appointment> timer) : timer_{std::move(timer)} {}

  [[nodiscard]] bool is_inherited() const override { return false; }
  [[nodiscard]] std::optional<Cause> lapse() const override {
    return timer_->cancelled() ? std::optional{Cause::cancelled} : std::nullopt;
  }

 private:
  std::shared_ptr<Appointment> timer_;
};

TimePoint later(TimePoint time, Duration delay) {
  return delay >= never - time ? never : time + delay;
}

}  // namespace

Beat Beat::every(Duration period, TimePoint now) {
  if (period <= Duration{}) {
    throw std::invalid_argument{"seda: the period of a timer must be above zero"};
  }
  return {later(now, period), period};
}

std::uint64_t Beat::advance(TimePoint now) {
  const auto missed = std::max(now - due, Duration{}) / period;
  due = later(due + (missed * period), period);
  return static_cast<std::uint64_t>(missed);
}

class Schedule::Source final : public Handler {
 public:
  explicit Source(std::shared_ptr<Schedule> schedule) : schedule_{std::move(schedule)} {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() override { schedule_->shut(); }

  void run(Lane& lane) override { schedule_->run(lane); }

  void annotate(StageReport& report) const override {
    report.skipped = report.ticks_skipped = schedule_->skipped_;
    report.cancelled = schedule_->cancelled_;
  }

 private:
  std::shared_ptr<Schedule> schedule_;
};

std::unique_ptr<Handler> Schedule::source_of(std::shared_ptr<Schedule> schedule) {
  return std::make_unique<Source>(std::move(schedule));
}

bool Schedule::add(const std::shared_ptr<Appointment>& appointment) {
  if (clock_.size() >= limit) {
    throw std::length_error{std::format("seda: a stream can have {} timers pending", limit)};
  }
  if (!appointment->repeats()) {
    return clock_.add(appointment, appointment->beat_.due);
  }
  const std::lock_guard lock{mutex_};
  return clock_.add(appointment, appointment->beat_.due) && periodic_.insert(appointment).second;
}

bool Schedule::cancel(const std::shared_ptr<Appointment>& appointment) {
  if (!appointment->end(Appointment::State::cancelled)) {
    return false;
  }
  if (appointment->repeats()) {
    const std::lock_guard lock{mutex_};
    periodic_.erase(appointment);
  }
  ++cancelled_;  // First, since the stream may end with the removal.
  clock_.remove(*appointment);
  return true;
}

void Schedule::close() {
  std::set<std::shared_ptr<Appointment>> periodic;
  const std::lock_guard lock{mutex_};
  clock_.close();
  periodic.swap(periodic_);
  for (const auto& appointment : periodic) {
    appointment->end(Appointment::State::ended);
    clock_.remove(*appointment);
  }
}

void Schedule::shut() {
  close();
  for (const scheduler::AlarmPtr& alarm : clock_.shut()) {
    cancelled_ += static_cast<Appointment&>(*alarm).end(Appointment::State::cancelled) ? 1 : 0;
  }
}

void Schedule::run(Lane& lane) {
  const std::stop_token& stop = lane.stop_token();
  const std::stop_callback on_stop{stop, [this] { close(); }};
  for (bool last = false; !last;) {
    last = stop.stop_requested();
    const std::vector<scheduler::AlarmPtr> due = clock_.wait(stop);
    last = last || due.empty();
    for (const scheduler::AlarmPtr& alarm : due) {
      fire(std::static_pointer_cast<Appointment>(alarm), lane.emitter().port(0));
    }
  }
  shut();
}

void Schedule::fire(const std::shared_ptr<Appointment>& appointment, Port& port) {
  if (appointment->repeats()) {
    tick(appointment, port);
  } else if (appointment->end(Appointment::State::ended)) {
    appointment->send(port, nullptr);
  }
}

void Schedule::tick(const std::shared_ptr<Appointment>& appointment, Port& port) {
  const bool overlaps = !appointment->last_tick_.expired();
  if (!overlaps && appointment->state_ == Appointment::State::pending) {
    const scheduler::TrailPtr trail = std::make_shared<Tick>(appointment);
    appointment->last_tick_ = trail;
    appointment->send(port, trail);
  }
  const std::uint64_t skipped = appointment->beat_.advance(Clock::now()) + (overlaps ? 1 : 0);
  appointment->skipped_ += skipped;
  skipped_ += skipped;
  const std::lock_guard lock{mutex_};
  if (periodic_.contains(appointment)) {
    clock_.add(appointment, appointment->beat_.due);
  }
}

}  // namespace seda::detail
