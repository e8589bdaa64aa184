#include "seda/scheduler/queue/queue.hpp"

#include <algorithm>
#include <utility>

#include "seda/scheduler/pool/linger.hpp"

namespace seda::scheduler {
namespace {

// A run should take 50 µs, and a claim a few times as long. A claim of this age has stalled.
constexpr Duration stall_age = 100 * RunSizer::work_per_run;

// `drop_oldest` must be able to reach the oldest event, so none may sit unbegun in a claim.
std::int64_t longest_run(const Queue::Setup& setup) {
  const bool singly = setup.options.when_full == WhenFull::drop_oldest && !setup.backlog.batching;
  return singly ? 1 : Intake::run_limit(setup.options).events;
}

// 0 unless the queue makes batches of a set size.
std::int64_t size_of_full_batch(const Queue::Setup& setup) {
  const auto& batching = setup.backlog.batching;
  return batching && batching->full ? batching->full->events : 0;
}

}  // namespace

Queue::Queue(Setup setup)
    : options_{setup.options},
      layout_{setup.layout},
      selective_{!setup.backlog.selector->keeps_sequence()},
      lends_room_{setup.edges == 1 && !setup.limits_admission},
      batched_{setup.backlog.batching.has_value()},
      batch_size_{size_of_full_batch(setup)},
      longest_run_{longest_run(setup)},
      open_edges_{setup.edges},
      backlog_{std::move(setup.backlog)},
      dispatch_{backlog_, longest_run_, batch_size_},
      intake_{setup.options, backlog_, dispatch_, std::move(setup.rejecter)} {}

void Queue::PauseToken::set(bool paused) {
  if (std::exchange(paused_, paused) != paused) {
    const int change = paused ? 1 : -1;
    what_ == To::claims ? queue_.backlog_.add_pauses(change) : queue_.dispatch_.add_pauses(change);
    queue_.dispatch_.call_workers();
  }
}

void Queue::close_edge() {
  if (--open_edges_ == 0) {
    dispatch_.set_ending(true);
    stop_filling_batches();
  }
}

bool Queue::claim(Claim& claim, std::int64_t most) {
  if (!batched_) {
    return this->claim(claim, {.most = std::min(most, claim_size())});
  }
  // A batch cannot fill any further once senders are waiting for room.
  return this->claim(claim, {.most = std::min(most, batch_size_ > 0 ? batch_size_ : longest_run_),
                             .skip_batch_wait = intake_.has_sleepers()});
}

// A deep backlog gives claims of several runs. Its events wait long anyway, so a longer claim does
// not delay them, and the workers take the lock less often.
std::int64_t Queue::claim_size() {
  constexpr std::int64_t most_runs = 8;
  constexpr std::int64_t claims_left_for_each = 4;
  const std::int64_t run = run_size();
  if (run == 1 || selective_) {
    return run;
  }
  const std::int64_t workers = std::max<std::int64_t>(parking().limit(), 1);
  return std::clamp(backlog_.unclaimed() / (claims_left_for_each * workers), run,
                    std::min(most_runs * run, longest_run_));
}

bool Queue::claim_despite_pauses(Claim& claim) {
  backlog_.resume(never);
  return this->claim(claim, {intake_.run_limit().events, true, true});
}

bool Queue::claim(Claim& claim, Backlog::ClaimRequest wanted) {
  const bool claimed = backlog_.claim(claim, wanted);
  intake_.offer_room();
  if (selective_ && claimed) {
    dispatch_.call_workers();  // The last claim may have freed several keys.
  }
  return claimed;
}

void Queue::end_claim(Claim& claim) {
  backlog_.end_claim(claim);
  intake_.offer_room();
  note_idle();
}

void Queue::release_due_batch() {
  backlog_.release_due_batch();
  dispatch_.call_workers();
}

void Queue::stop_filling_batches() {
  backlog_.stop_filling_batches();
  dispatch_.call_workers();
}

void Queue::unpin(const Claim::Pin& pin) {
  backlog_.add_stuck(pin.keys, -1);
  dispatch_.call_workers();
}

void Queue::set_given_up(bool given_up) {
  backlog_.set_given_up(given_up);
  dispatch_.call_workers();
}

// No notification is lost: a waiter counts itself and then looks under the backlog's lock, and a
// worker ends its claim under that lock and then looks at the count.
bool Queue::wait_until_idle(TimePoint deadline) {
  ++idle_waiters_;
  std::unique_lock lock{idle_mutex_};
  const bool idle = idle_.wait_until(lock, deadline, [this] {
    const bool drained = intake_.drained();
    dispatch_.call_workers();
    return drained;
  });
  --idle_waiters_;
  return idle;
}

void Queue::note_idle() {
  if (idle_waiters_ > 0) {
    const std::scoped_lock lock{idle_mutex_};
    idle_.notify_all();
  }
}

bool Queue::finish() {
  if (!dispatch_.ending()) {
    return false;
  }
  const std::scoped_lock no_sweep{sweeping_};
  if (!intake_.shut_if_drained()) {
    return false;
  }
  dispatch_.set_ending(false);
  return true;
}

bool Queue::linger_for_work(std::int64_t handled) {
  // Collecting in every round would take a few events at a time, and slow their sender down.
  constexpr std::int64_t rounds_per_collection = 8;
  return !parking().over_limit() && linger(handled, [this](std::int64_t round) {
    if (round % rounds_per_collection == 0) {
      intake_.collect_gathered();
    }
    return has_claimable();
  });
}

void Queue::park(Wakeup& wakeup) {
  parking().enlist(wakeup);
  hand_over();
}

void Queue::depart() {
  parking().depart();
  hand_over();
}

// Collects gathered events when a worker stops. end_gathering() interrupts every core that runs
// this process, so only the last worker calls it. Each worker stops counting as awake before it
// reads the count, so at least one of them sees zero.
void Queue::hand_over() {
  parking().awake() > 0 ? intake_.collect_gathered() : intake_.end_gathering();
  dispatch_.call_workers();
}

void Queue::set_worker_limit(std::int64_t limit) {
  parking().set_limit(limit);
  dispatch_.call_workers();
}

void Queue::free_stalled_events(TimePoint now) {
  if ((run_size() > 1 || backlog_.may_hold_unbegun() || selective_) &&
      backlog_.take_back(now - stall_age)) {
    dispatch_.sizer().reset();
  }
  if (backlog_.has_delayed()) {
    backlog_.resume(now);
  }
  if (batched_ && (intake_.has_sleepers() || batch_due() <= now)) {
    backlog_.release_due_batch();
  }
  intake_.collect_all();
  dispatch_.call_workers();
}

void Queue::freeze() {
  backlog_.freeze();
  backlog_.take_back(never);
  backlog_.resume(never);
}

void Queue::sweep(Outcome outcome, std::int64_t most, const std::function<void(Run)>& receiver) {
  constexpr Duration longest_sweep = std::chrono::milliseconds{2};
  {
    const std::scoped_lock sweeping{sweeping_};
    intake_.collect_all();
    const TimePoint until = after(longest_sweep);
    // Senders refill the queue meanwhile, so sweep no more events than were there at the start.
    for (std::int64_t left = std::min(most, occupancy().events); left > 0;) {
      Run run = outcome == Outcome::deferred ? backlog_.defer_oldest(left)
                                             : backlog_.evict(left, outcome);
      if (run.empty()) {
        break;
      }
      left -= run.size();
      receiver(std::move(run));
      if (Clock::now() >= until) {
        break;
      }
    }
    intake_.collect_all();
  }
  dispatch_.call_workers();
  note_idle();
}

bool Queue::defer_waiting() {
  bool any = false;
  sweep(Outcome::deferred, occupancy().events, [&](const Run&) { any = true; });
  return any;
}

void Queue::write_off() {
  freeze();
  intake_.shut();
  sweep(Outcome::abandoned, occupancy().events, [](const Run&) {});
  backlog_.write_off();
  note_idle();
}

void Queue::discard_written_off() {
  while (!backlog_.take_written_off().empty()) {
  }
}

Queue::Status Queue::status() {
  // Outcomes are read before arrivals, so that no event is seen to end without having arrived.
  const Backlog::Progress progress = backlog_.progress();
  const Intake::Counts counts = intake_.counts();
  return {.received = counts.received,
          .refused = counts.refused,
          .postponements = progress.postponements,
          .tally = progress.tally + counts.turned_away,
          .turned_away = counts.turned_away,
          .waiting = backlog_.occupancy(),
          .in_flight = progress.in_flight,
          .oldest_claim = progress.oldest_claim,
          .senders_waiting = counts.senders_waiting};
}

}  // namespace seda::scheduler
