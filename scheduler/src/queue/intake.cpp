#include "seda/scheduler/queue/intake.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace seda::scheduler {
namespace {

constexpr Amount one_event{1, 0};

}  // namespace

Amount capacity_of(const QueueOptions& options) {
  return {static_cast<std::int64_t>(options.capacity),
          static_cast<std::int64_t>(options.max_bytes)};
}

Intake::Intake(const QueueOptions& options, Backlog& backlog, Dispatch& dispatch, Rejecter rejecter)
    : capacity_{capacity_of(options)},
      run_limit_{run_limit(options)},
      when_full_{options.when_full},
      backlog_{backlog},
      dispatch_{dispatch},
      rejecter_{std::move(rejecter)} {}

// A queue holds at least two runs, so that senders and workers can overlap.
Amount Intake::run_limit(const QueueOptions& options) {
  return greatest(one_event, least(Run::large_enough, capacity_of(options) / 2));
}

void Intake::attach(Outbox& outbox) {
  const std::scoped_lock lock{mutex_};
  outboxes_.push_back(&outbox);
}

void Intake::detach(Outbox& outbox) {
  std::vector<Run> left;  // Like all shed events, destroyed after the lock is released.
  const std::scoped_lock lock{mutex_};
  seal(outbox);
  left = turn_away(outbox, Outcome::abandoned);
  reserved_ -= outbox.reserved_;
  set_gathering(outbox, false);
  std::erase(outboxes_, &outbox);
}

void Intake::publish(Outbox& outbox, bool more_to_come) {
  Lock lock{mutex_};
  const bool run_was_full = !total(outbox.pending_).fits_in(run_limit_ - one_event);
  seal(outbox);
  while (outbox.held_.load() && !shut_) {
    if (!run_was_full) {
      set_gather_limit(outbox, false);
      return;
    }
    lock.unlock();
    const Stopwatch::Lap waiting{outbox.blocked_};
    outbox.released_.wait();
    lock.lock();
  }
  std::vector<Run> shed = place(outbox, lock);
  // The last worker to park enlists first, and then ends the gathering under this lock. So if a
  // worker is awake now, end_gathering() is still to come, and will find whatever gathers.
  const bool workers_busy = dispatch_.parking().awake() > 0;
  set_gather_limit(outbox, more_to_come && workers_busy && may_gather_);
  const bool open = !shut_;
  lock.unlock();

  dispatch_.call_workers();
  if (open && when_full_ == WhenFull::reject && !shed.empty()) {
    const Stopwatch::Lap waiting{outbox.blocked_};
    for (Run& run : shed) {
      rejecter_(std::move(run));
    }
  }
}

// Admits the owner's pending events and applies `when_full`. Returns the events that were shed.
std::vector<Run> Intake::place(Outbox& outbox, Lock& lock) {
  admit_gathered();  // Those events came first, and their senders may never publish again.
  admit(outbox, room_for_others(outbox));
  std::vector<Run> shed;
  if (!outbox.pending_.empty() && !shut_ && outbox.pace_ != Pace::unhurried) {
    switch (when_full_) {
      case WhenFull::block: admit_waiting(outbox, lock); break;
      case WhenFull::reject: return turn_away(outbox, Outcome::failed);
      case WhenFull::drop_newest: return turn_away(outbox, Outcome::dropped);
      case WhenFull::drop_oldest: admit_evicting(outbox, shed); break;
    }
  }
  return shut_ ? turn_away(outbox, Outcome::abandoned) : std::move(shed);
}

void Intake::admit_waiting(Outbox& outbox, Lock& lock) {
  const Stopwatch::Lap waiting{outbox.blocked_};
  Ticket ticket;
  outbox.waiting_ = true;
  set_gathering(outbox, false);
  while (!shut_) {
    // A sender joins the wait queue and then looks for room. A worker frees room and then looks at
    // the wait queue. So at least one of them sees the other.
    wait_queue_.join(ticket, outbox.edge_, total(outbox.pending_));
    admit_gathered();
    admit(outbox, room_for_others(outbox, &ticket));
    if (outbox.pending_.empty()) {
      break;
    }
    wait_queue_.join(ticket, outbox.edge_, total(outbox.pending_));
    lock.unlock();
    dispatch_.call_workers();
    ticket.wait_until(never, dispatch_.sizer().size());
    lock.lock();
  }
  outbox.waiting_ = false;
  wait_queue_.leave(ticket);
}

void Intake::admit_evicting(Outbox& outbox, std::vector<Run>& evicted) {
  while (!outbox.pending_.empty()) {
    const std::int64_t missing = total(outbox.pending_).events - room().events;
    evicted.push_back(backlog_.drop_oldest(std::max<std::int64_t>(missing, 1)));
    admit(outbox, {});
    if (evicted.back().empty()) {  // Retries or the admission limit take up all the room.
      std::ranges::move(turn_away(outbox, Outcome::dropped), std::back_inserter(evicted));
    }
  }
}

// Moves as many pending events into the backlog as fit, leaving `set_aside` free.
void Intake::admit(Outbox& outbox, Amount set_aside) {
  if (shut_ || outbox.held_.load()) {
    return;
  }
  auto run = outbox.pending_.begin();
  for (; run != outbox.pending_.end(); ++run) {
    if (outbox.reserved_.events > 0) {
      reserved_ -= run->amount();
      outbox.reserved_ -= run->amount();
    } else if (!outbox.ignores_capacity_) {
      const std::int64_t count = count_fitting(*run, set_aside);
      wait_queue_.note_served(outbox.edge_, count);
      if (count < run->size()) {
        if (count > 0) {
          backlog_.push(run->take_front(count));
        }
        break;
      }
    }
    backlog_.push(std::move(*run));
  }
  outbox.pending_.erase(outbox.pending_.begin(), run);
  may_have_pending_ = may_have_pending_ || !outbox.pending_.empty();
}

std::int64_t Intake::count_fitting(const Run& run, Amount set_aside) {
  const Amount free = room_for(run.amount(), set_aside);
  return run.amount().fits_in(free)
             ? run.size()
             : std::max<std::int64_t>(run.count_fitting(free), is_whole_capacity(free) ? 1 : 0);
}

Amount Intake::room_for_others(const Outbox& outbox, const Ticket* ticket) const {
  return wait_queue_.room_for_others(outbox.edge_, ticket, backlog_.occupancy().events == 0);
}

Amount Intake::room() const {
  return capacity_ - backlog_.occupancy() - reserved_ -
         Amount{withheld_.load(std::memory_order_relaxed), 0};
}

// Whether `free` is all the room that there can be, so that even an oversized event may come in.
bool Intake::is_whole_capacity(Amount free) const {
  return free.events > 0 &&
         free.events + withheld_.load(std::memory_order_relaxed) >= capacity_.events;
}

// The free room. If `wanted` seems not to fit, first reads the workers' progress to make it exact.
Amount Intake::room_for(Amount wanted, Amount set_aside) {
  if (!wanted.fits_in(room() - set_aside)) {
    backlog_.update_progress();
  }
  return room() - set_aside;
}

// Wraps the events that the owner has put since the last call in a run.
void Intake::seal(Outbox& outbox) {
  const std::int64_t filled = outbox.filled_.load(std::memory_order_acquire);
  if (filled == outbox.sealed_) {
    return;
  }
  Run run{outbox.chunk_, outbox.sealed_ - outbox.chunk_begin_, filled - outbox.chunk_begin_};
  outbox.sealed_ = filled;
  outbox.edge_.sent.fetch_add(static_cast<std::uint64_t>(run.size()), std::memory_order_relaxed);
  if (outbox.pending_.empty() || !outbox.pending_.back().absorb(run)) {
    outbox.pending_.push_back(std::move(run));
  }
}

std::vector<Run> Intake::turn_away(Outbox& outbox, Outcome outcome) {
  turned_away_.add(outcome, total(outbox.pending_).events);
  for (Run& run : outbox.pending_) {
    run.set_outcome(outcome);
  }
  return std::exchange(outbox.pending_, {});
}

// Sets how much the owner may put before it has to publish again.
void Intake::set_gather_limit(Outbox& outbox, bool workers_busy) {
  if (outbox.pace_ != Pace::prompt && !shut_) {
    outbox.allow(run_limit_);
    return;
  }
  // Gather at most one worker's run, so that the idle workers of a slow stage get each event as it
  // comes. Gather at most what fits, so that gathering never changes which events overflow.
  const Amount run{dispatch_.sizer().size(), run_limit_.bytes};
  const Amount free = room() + outbox.reserved_ - room_for_others(outbox);
  const Amount gather = workers_busy && !shut_ ? least(run, free) : Amount{};
  outbox.allow(gather);
  set_gathering(outbox, gather.events > 1);
}

void Intake::set_gathering(Outbox& outbox, bool gathering) {
  if (std::exchange(outbox.gathering_, gathering) == gathering) {
    return;
  }
  if (gathering) {
    gathering_.push_back(&outbox);
  } else {
    std::erase(gathering_, &outbox);
  }
}

void Intake::admit_gathered() {
  for (Outbox* outbox : gathering_) {
    seal(*outbox);
    admit(*outbox, {});
  }
}

void Intake::collect(Outbox& outbox) {
  {
    const std::scoped_lock lock{mutex_};
    seal(outbox);
    admit(outbox, room_for_others(outbox));
  }
  dispatch_.call_workers();
}

void Intake::collect_gathered() {
  const std::scoped_lock lock{mutex_};
  admit_gathered();
}

void Intake::end_gathering() {
  const std::scoped_lock lock{mutex_};
  if (gathering_.empty()) {
    return;
  }
  for (Outbox* outbox : gathering_) {
    outbox->limit_.store(0, std::memory_order_relaxed);
  }
  heavy_fence();  // Pairs with Writer::commit.
  admit_gathered();
  // An outbox whose events did not all fit stays listed, for the next worker that runs out of work.
  std::erase_if(gathering_, [](Outbox* outbox) {
    outbox->gathering_ = !outbox->pending_.empty();
    return !outbox->gathering_;
  });
}

void Intake::collect_all() {
  const std::scoped_lock lock{mutex_};
  // A prompt outbox that is not gathering publishes each event itself, so it can be skipped.
  if (may_have_pending_ || non_prompt_ > 0) {
    admit_all();
  } else {
    admit_gathered();
  }
  wait_queue_.forget_quiet_edges();
  if (!wait_queue_.empty()) {
    backlog_.update_progress();
    wait_queue_.wake(room());
  }
}

void Intake::admit_all() {
  may_have_pending_ = false;
  for (Outbox* outbox : outboxes_) {
    if (!outbox->waiting_) {
      seal(*outbox);
      admit(*outbox, {});
    }
  }
}

void Intake::offer_room() {
  if (wait_queue_.has_sleepers() && backlog_.occupancy().fits_in(capacity_ / 2)) {
    const std::scoped_lock lock{mutex_};
    wait_queue_.wake(room());
  }
}

void Intake::wake_senders() {
  const std::scoped_lock lock{mutex_};
  wait_queue_.wake_all();
}

void Intake::shut() {
  std::vector<Run> left;
  const std::scoped_lock lock{mutex_};
  shut_ = true;
  for (Outbox* outbox : outboxes_) {
    outbox->limit_.store(0, std::memory_order_relaxed);
  }
  heavy_fence();  // Pairs with Writer::commit: each event is counted here, or by its sender.
  for (Outbox* outbox : outboxes_) {
    seal(*outbox);
    std::ranges::move(turn_away(*outbox, Outcome::abandoned), std::back_inserter(left));
    outbox->released_.notify();
  }
  wait_queue_.wake_all();
}

bool Intake::shut_if_drained() {
  const std::scoped_lock lock{mutex_};
  // Lift the admission limit, or the backlog could look drained while the limit keeps events in an
  // unhurried outbox.
  withheld_ = 0;
  admit_all();
  if (shut_ || !backlog_.drained()) {
    return false;
  }
  shut_ = true;
  wait_queue_.wake_all();
  return true;
}

bool Intake::drained() {
  const std::scoped_lock lock{mutex_};
  admit_all();
  return shut_ || backlog_.drained();
}

Intake::Counts Intake::counts() {
  const std::scoped_lock lock{mutex_};
  return {.received = static_cast<std::uint64_t>(backlog_.entered()) + turned_away_.total(),
          .turned_away = turned_away_,
          .refused = refused_.load(std::memory_order_relaxed),
          .senders_waiting = !wait_queue_.empty()};
}

}  // namespace seda::scheduler
