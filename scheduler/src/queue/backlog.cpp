#include "seda/scheduler/queue/backlog.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {
namespace {

// Stores only a changed value, which saves a locked instruction and keeps readers' caches valid.
template <class T>
void set(std::atomic<T>& variable, T value) {
  if (variable.load(std::memory_order_relaxed) != value) {
    variable.store(value);
  }
}

}  // namespace

// Updates the atomics that are read without the lock.
void Backlog::publish() {
  const std::int64_t available = selector_->available();
  set(unavailable_, arrivals_.taken() - available);
  set(has_delayed_, !postponed_.empty() || selector_->size() > available);
  set(blocked_, selector_->blocked() || (in_turn_ && !postponed_.empty()));
}

std::int64_t Backlog::claimable() const {
  const std::int64_t events = unclaimed();
  const bool refused = frozen_ || pauses_ > 0 || blocked_;
  return refused || (batch_due() != never && !is_full_batch(events)) ? 0 : events;
}

bool Backlog::claim(Claim& claim, ClaimRequest wanted) {
  constexpr std::int64_t brief_run = 32;
  const Change change{*this};
  end(claim);
  const bool paused = pauses_ > 0 || (in_turn_ && !postponed_.empty());
  if (frozen_ || (paused && !wanted.despite_pauses) ||
      (batching_ && !wanted.skip_batch_wait && batch_must_fill())) {
    return false;
  }
  set(batch_due_, never);
  claim.claimed_at_ = Clock::now();
  Run run = select(claim, {.most = wanted.most, .brief = !batching_ && wanted.most > brief_run});
  if (run.empty()) {
    return false;
  }
  claim.defers_ = defers(run);
  open(claim, std::move(run));
  if (batching_) {
    fill_batch(claim, wanted.most);
  } else {
    own(claim, 1);
  }
  claim.limit_.store(fenced_ || batching_ ? claim.kept_ : 0, std::memory_order_relaxed);
  return true;
}

bool Backlog::is_full_batch(std::int64_t events) const {
  const Amount full = batching_ ? batching_->full.value_or(Amount{}) : Amount{};
  return events >= full.events || occupancy().bytes >= full.bytes;
}

// Whether the next batch must wait for more events. If so, sets the time at which it is due.
bool Backlog::batch_must_fill() {
  const Run* oldest = selector_->available() > 0 ? selector_->oldest() : arrivals_.peek(1);
  if (skip_batch_wait_ || !batching_ || oldest == nullptr || oldest->attempts() > 0 ||
      is_full_batch(entered() - arrivals_.taken() + selector_->available())) {
    return false;
  }
  const TimePoint due = oldest->accepted() + batching_->wait;
  if (due <= Clock::now()) {
    return false;
  }
  set(batch_due_, due);
  return true;
}

void Backlog::stop_filling_batches() {
  const std::scoped_lock lock{mutex_};
  skip_batch_wait_ = true;
  release_due_batch();
}

void Backlog::begin_deferring() {
  const std::scoped_lock lock{mutex_};
  deferring_from_ = deferring_from_.value_or(arrivals_.next_sequence());
}

// If a run was first claimed before deferring began, other workers may have handled later events.
// Where order matters, that run must then be handled too.
bool Backlog::defers(const Run& run) const {
  return deferring_from_ &&
         (in_turn_ || !selector_->keeps_sequence() || run.sequence() >= *deferring_from_);
}

TimePoint Backlog::waiting_since() {
  const std::scoped_lock lock{mutex_};
  if (!postponed_.empty()) {
    return {};
  }
  const Run* oldest = selector_->size() > 0 ? selector_->oldest() : arrivals_.peek(1);
  return oldest != nullptr ? oldest->accepted() : never;
}

Run Backlog::select(Claim& claim, const Selector::Request& request) {
  const bool returned = has_returned();
  Run run = selector_->select(arrivals_, claim.holding_, request);
  if (!run.empty() && !returned && run.attempts() == 0) {
    waits_.add(claim.claimed_at_ - run.accepted(), run.size());
  }
  return run;
}

void Backlog::open(Claim& claim, Run run) {
  claim.clock_ = clock_;
  claim.excluded_before_ = claim.excluded_time(claim.claimed_at_);
  claim.index_ = claims_.size();
  claims_.push_back(&claim);
  claim.backlog_ = this;
  claim.first_ = run.slot(0);
  claim.event_size_ = run.layout().size;
  claim.kept_ = run.size();
  claim.begun_.store(1, std::memory_order_relaxed);
  claim.owned_ = claim.accounted_ = 0;
  claim.unbegun_ = std::move(run);
}

// Makes the claim a batch: adds further runs to its first, and begins them all.
void Backlog::fill_batch(Claim& claim, std::int64_t most) {
  // With no batch size to reach, a batch takes one run and leaves the rest to other workers, unless
  // the stage has only one worker.
  const bool has_size = batching_ && batching_->full;
  const bool one_run = claim.holding_.flaw || !(has_size || in_turn_);
  std::int64_t bytes = 0;
  claim.batch_.clear();
  for (Run run = std::move(claim.unbegun_); !run.empty();) {
    for (std::int64_t i = 0; i < run.size(); ++i) {
      claim.batch_.push_back(run.slot(i));
    }
    claim.chunks_.push_back(run.chunk());
    bytes += run.amount().bytes;
    const std::int64_t missing = one_run || (!has_size && bytes >= Run::large_enough.bytes)
                                     ? 0
                                     : most - std::ssize(claim.batch_);
    Run next = missing > 0 ? select(claim, {.most = missing, .after = &run}) : Run{};
    free_room(run.disown_front(run.size()));
    run = std::move(next);
  }
  claim.kept_ = claim.owned_ = std::ssize(claim.batch_);
}

void Backlog::end_claim(Claim& claim) {
  const Change change{*this};
  end(claim);
}

void Backlog::end(Claim& claim) {
  if (claim.backlog_ == nullptr) {
    return;
  }
  update_progress(claim);
  if (const double cost = to_seconds(claim.cost_); cost > 0) {  // 0 if no handler saw the run.
    const auto events = static_cast<double>(claim.kept_);
    costs_ = {costs_.events + events, costs_.sum + cost, costs_.squares + (cost * cost / events),
              costs_.runs + 1};
    services_.add(batching_ ? claim.cost_ : claim.cost_ / claim.kept_, claim.kept_);
  }
  selector_->release(claim.holding_, std::nullopt);
  claim.holding_.tags.clear();
  claim.holding_.stalled = false;
  claim.holding_.flaw = nullptr;
  claim.backlog_ = nullptr;
  claim.unbegun_ = {};
  claim.chunks_.clear();
  claims_[claim.index_] = claims_.back();
  claims_[claim.index_]->index_ = claim.index_;
  claims_.pop_back();
}

// Makes the first `count` events of the claim the worker's for good, and frees their room.
void Backlog::own(Claim& claim, std::int64_t count) {
  const std::int64_t more = std::min(count - claim.owned_, claim.unbegun_.size());
  if (more > 0) {
    claim.owned_ += more;
    free_room(claim.unbegun_.disown_front(more));
  }
}

void Backlog::free_room(Amount amount) {
  set(left_bytes_, left_bytes_.load(std::memory_order_relaxed) + amount.bytes);
  set(left_events_, left_events_.load(std::memory_order_relaxed) + amount.events);
}

void Backlog::update_progress(Claim& claim) {
  const std::int64_t begun = claim.begun_.load(std::memory_order_acquire);
  own(claim, begun);
  const std::int64_t ended = std::min(begun - 1, claim.owned_);
  if (ended > claim.accounted_) {
    tally_.add(Outcome::completed, ended - claim.accounted_);
    claim.accounted_ = ended;
  }
}

void Backlog::update_progress() {
  if (!may_hold_unbegun()) {
    return;
  }
  const std::scoped_lock lock{mutex_};
  for (Claim* claim : claims_) {
    update_progress(*claim);
  }
}

bool Backlog::take_back(TimePoint cutoff) {
  const Change change{*this};
  std::vector<Claim*> old;
  bool any_unbegun = false;
  for (Claim* claim : claims_) {
    if (claim->claimed_at_ <= cutoff) {
      old.push_back(claim);
      update_progress(*claim);
      if (!claim->unbegun_.empty()) {
        claim->limit_.store(0, std::memory_order_relaxed);
        any_unbegun = true;
      }
    }
  }
  if (any_unbegun) {
    heavy_fence();  // Pairs with Claim::begin. From here on, `begun_` is up to date.
  }
  for (Claim* claim : old) {
    if (!claim->unbegun_.empty()) {
      cut(*claim);
    }
    free_finished_keys(*claim);
  }
  return !old.empty();
}

// Gives the claim's unbegun events back to the selector. The caller makes sure that the worker
// cannot begin another event meanwhile.
void Backlog::cut(Claim& claim) {
  claim.limit_.store(0, std::memory_order_relaxed);
  update_progress(claim);
  if (!claim.unbegun_.empty()) {
    const std::span tags = claim.tags(claim.owned_, claim.unbegun_.size());
    selector_->give_back(claim.unbegun_.take_front(claim.unbegun_.size()), tags);
  }
}

// Releases the keys of a stalled claim, except the current event's. This waits until the worker's
// output has left, or the output of a key's next event could overtake it.
void Backlog::free_finished_keys(Claim& claim) {
  selector_->note_stall(claim.holding_);
  if (!batching_ && claim.holding_.keys.size() > 1 && claim.output_has_left_()) {
    selector_->release(claim.holding_, claim.tags(claim.owned_ - 1, 1).front());
  }
}

void Backlog::resume(TimePoint now) {
  const Change change{*this};
  while (!postponed_.empty() && postponed_.begin()->first <= now) {
    auto [event, tag] = std::move(postponed_.extract(postponed_.begin()).mapped());
    selector_->give_back(std::move(event), {&tag, 1});
    selector_->add_postponed(tag, -1);
    release_due_batch();
  }
}

void Backlog::add_stuck(std::span<const Tag> keys, int change) {
  const Change lock{*this};
  for (const Tag key : keys) {
    selector_->add_stuck(key, change);
  }
}

void Backlog::set_given_up(bool given_up) {
  const Change change{*this};
  selector_->set_given_up(given_up);
}

std::optional<std::int64_t> Backlog::oldest_returned() {
  const std::scoped_lock lock{mutex_};
  const Run* oldest = selector_->oldest();
  return oldest != nullptr ? std::optional{oldest->sequence()} : std::nullopt;
}

Run Backlog::evict(std::int64_t most, Outcome outcome) {
  const Change change{*this};
  return count_removed(take_oldest(most), outcome);
}

Run Backlog::take_oldest(std::int64_t most) {
  return selector_->size() > 0 ? selector_->evict(most) : arrivals_.take(most);
}

Run Backlog::drop_oldest(std::int64_t most) {
  const Change change{*this};
  return count_removed(take_oldest_unawaited(most), Outcome::dropped);
}

Run Backlog::defer_oldest(std::int64_t most) {
  const Change change{*this};
  const Run* oldest = has_passed_over() ? selector_->oldest() : arrivals_.peek(1);
  const std::int64_t count = deferring_from_ && oldest != nullptr ? oldest->defer_front(most) : 0;
  return count > 0 ? count_removed(take_oldest_unawaited(count), Outcome::deferred) : Run{};
}

// Passes over the events for which an ordered stage may be waiting.
Run Backlog::take_oldest_unawaited(std::int64_t most) {
  return has_passed_over() ? selector_->evict(most) : arrivals_.discard(most);
}

Run Backlog::count_removed(Run run, Outcome outcome) {
  free_room(run.amount());
  const std::int64_t deferred = deferring_from_ && outcome == Outcome::abandoned ? run.defer() : 0;
  tally_.add(Outcome::deferred, deferred);
  tally_.add(outcome, run.size() - deferred);
  run.set_outcome(outcome);
  return run;
}

void Backlog::freeze() {
  const std::scoped_lock lock{mutex_};
  frozen_ = true;
}

void Backlog::write_off() {
  const std::scoped_lock lock{mutex_};
  for (Claim* claim : claims_) {
    update_progress(*claim);
    tally_.add(Outcome::abandoned, claim->owned_ - claim->accounted_);
    claim->accounted_ = claim->owned_;
  }
  const Amount waiting = occupancy();
  free_room(waiting);
  tally_.add(Outcome::abandoned, waiting.events);
  written_off_ += waiting.events;
}

std::int64_t Backlog::written_off() {
  const std::scoped_lock lock{mutex_};
  return written_off_;
}

Run Backlog::take_written_off() {
  const Change change{*this};
  Run run = written_off_ > 0 ? take_oldest(written_off_) : Run{};
  written_off_ -= run.size();
  return run;
}

Amount Backlog::occupancy() const {
  const Amount left{left_events_.load(), left_bytes_.load()};
  return Amount{arrivals_.entered(), arrivals_.entered_bytes()} - left;
}

bool Backlog::drained() {
  const std::scoped_lock lock{mutex_};
  return unclaimed() == 0 && claims_.empty() && !has_delayed();
}

Backlog::Progress Backlog::progress() {
  const std::scoped_lock lock{mutex_};
  const TimePoint now = Clock::now();
  Progress progress;
  for (Claim* claim : claims_) {
    update_progress(*claim);
    if (claim->owned_ > claim->accounted_) {
      progress.in_flight += claim->owned_ - claim->accounted_;
      progress.oldest_claim = std::max(progress.oldest_claim, claim->time_in_handler(now));
    }
  }
  progress.tally = tally_;
  progress.postponements = postponements_;
  return progress;
}

Costs Backlog::take_costs() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(costs_, {});
}

Backlog::Times Backlog::times() {
  const std::scoped_lock lock{mutex_};
  return {waits_.distribution(), waits_.quantile(0.5), waits_.quantile(0.99),
          services_.distribution()};
}

}  // namespace seda::scheduler
