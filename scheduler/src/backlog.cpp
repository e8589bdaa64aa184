#include "seda/scheduler/backlog.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {
namespace {

// Spares the locked instruction where nothing changes, as with the bytes of unsized events.
void add(std::atomic<std::int64_t>& counter, std::int64_t change) {
  if (change != 0) {
    counter.fetch_add(change);
  }
}

}  // namespace

bool Claim::contest(std::int64_t index) {
  const std::lock_guard lock{backlog_->mutex_};
  backlog_->settle(*this);
  kept_ = owned_ + unbegun_.size();
  return index < kept_;
}

bool Claim::record(Outcome outcome) {
  const std::lock_guard lock{backlog_->mutex_};
  backlog_->settle(*this);
  if (accounted_ >= begun_.load(std::memory_order_relaxed)) {
    return false;
  }
  ++accounted_;
  backlog_->tally_.add(outcome, 1);
  return true;
}

void Claim::cut() {
  const std::lock_guard lock{backlog_->mutex_};
  backlog_->cut(*this);
}

std::shared_ptr<const Chunk> Claim::pin() const {
  const std::lock_guard lock{backlog_->mutex_};
  return unbegun_.chunk();
}

bool Claim::postpone(Run& event, TimePoint due) {
  Backlog& backlog = *backlog_;
  const std::lock_guard lock{backlog.mutex_};
  if (backlog.frozen_) {
    return false;
  }
  backlog.cut(*this);
  ++accounted_;
  ++backlog.postponements_;
  backlog.vacate(Amount{} - event.amount());
  event.set_sequence(sequence_ + current());
  backlog.postponed_.emplace(due, std::move(event));
  backlog.note_postponed();
  return true;
}

void Backlog::push(Run run) {
  const Amount amount = run.amount();
  run.set_accepted(Clock::now());
  fifo_.push(std::move(run));
  add(entered_bytes_, amount.bytes);
  add(entered_events_, amount.events);
}

bool Backlog::claim(Claim& claim, Wish wish) {
  const std::lock_guard lock{mutex_};
  end(claim);
  if (wish.past_bars ? frozen_.load() : refuses_claims()) {
    return false;
  }
  const bool returned = !returned_.empty();
  Run run = take_in_sequence(wish.most);
  if (run.empty()) {
    return false;
  }
  claim.made_ = Clock::now();
  claim.blocked_before_ = claim.blocked(claim.made_);
  claim.attempts_ = run.attempts();
  if (!returned) {
    waits_.add(claim.made_ - run.accepted(), run.size());
  }
  claim.place_ = claims_.size();
  claims_.push_back(&claim);
  claim.backlog_ = this;
  claim.events_ = run.event(0);
  claim.extents_ = run.extents();
  claim.kept_ = run.size();
  claim.sequence_ = run.sequence();
  claim.begun_.store(1, std::memory_order_relaxed);
  claim.limit_.store(fenced_ ? run.size() : 0, std::memory_order_relaxed);
  claim.owned_ = claim.accounted_ = 0;
  claim.unbegun_ = std::move(run);
  own(claim, wish.whole ? claim.kept_ : 1);
  return true;
}

void Backlog::end_claim(Claim& claim) {
  const std::lock_guard lock{mutex_};
  end(claim);
}

void Backlog::end(Claim& claim) {
  if (claim.backlog_ == nullptr) {
    return;
  }
  settle(claim);
  if (const double cost = to_seconds(claim.cost_); cost > 0) {  // Else no handler saw the run.
    const auto events = static_cast<double>(claim.kept_);
    costs_ = {costs_.events + events, costs_.sum + cost, costs_.squares + (cost * cost / events),
              costs_.runs + 1};
  }
  claim.backlog_ = nullptr;
  claim.unbegun_ = {};
  claims_[claim.place_] = claims_.back();
  claims_[claim.place_]->place_ = claim.place_;
  claims_.pop_back();
}

// Moves one run from the FIFO to `front_`. It goes by the count, since a run may be in the FIFO a
// moment before it has been counted in.
bool Backlog::pull() {
  Run run = pulled_ < entered() ? fifo_.pop() : Run{};
  if (run.empty()) {
    return false;
  }
  pulled_ += run.size();
  front_.push_back(std::move(run));
  return true;
}

Run Backlog::take_in_sequence(std::int64_t most) {
  if (!returned_.empty()) {
    return take_first(returned_, most);
  }
  Run run = take_new(most);
  run.set_sequence(std::exchange(sequence_, sequence_ + run.size()));
  return run;
}

Run Backlog::take_new(std::int64_t most) {
  if (front_.empty() && !pull()) {
    return {};
  }
  // Events that were published one by one often lie side by side, and can leave as one run.
  while (front_[0].size() < most && (front_.size() > 1 || pull()) && front_[0].absorb(front_[1])) {
    front_.erase(front_.begin() + 1);
  }
  return take_first(front_, most);
}

Run Backlog::take_first(std::deque<Run>& runs, std::int64_t most) {
  Run run;
  if (runs[0].size() > most) {
    run = runs[0].take_front(most);
  } else {
    run = std::move(runs[0]);
    runs.pop_front();
  }
  add(claimed_, run.size());
  return run;
}

// Makes the first `count` events of the claim the worker's for good.
void Backlog::own(Claim& claim, std::int64_t count) {
  const std::int64_t more = std::min(count - claim.owned_, claim.unbegun_.size());
  if (more > 0) {
    claim.owned_ += more;
    vacate(claim.unbegun_.disown_front(more));
  }
}

void Backlog::vacate(Amount amount) {
  add(left_bytes_, amount.bytes);
  add(left_events_, amount.events);
}

void Backlog::settle(Claim& claim) {
  const std::int64_t begun = claim.begun_.load(std::memory_order_acquire);
  own(claim, begun);
  const std::int64_t ended = std::min(begun - 1, claim.owned_);
  if (ended > claim.accounted_) {
    tally_.add(Outcome::completed, ended - claim.accounted_);
    claim.accounted_ = ended;
  }
}

void Backlog::settle() {
  if (!may_hold_unbegun()) {
    return;
  }
  const std::lock_guard lock{mutex_};
  for (Claim* claim : claims_) {
    settle(*claim);
  }
}

bool Backlog::take_back(TimePoint cutoff) {
  const std::lock_guard lock{mutex_};
  bool any_old = false;
  std::vector<Claim*> stalled;
  for (Claim* claim : claims_) {
    if (claim->made_ <= cutoff) {
      any_old = true;
      settle(*claim);
      if (!claim->unbegun_.empty()) {
        claim->limit_.store(0, std::memory_order_relaxed);
        stalled.push_back(claim);
      }
    }
  }
  if (!stalled.empty()) {
    heavy_fence();  // Pairs with Claim::begin. From here, `begun_` is the truth.
  }
  for (Claim* claim : stalled) {
    cut(*claim);
  }
  return any_old;
}

// The worker must be unable to begin another event meanwhile.
void Backlog::cut(Claim& claim) {
  claim.limit_.store(0, std::memory_order_relaxed);
  settle(claim);
  if (!claim.unbegun_.empty()) {
    give_back(claim.unbegun_.take_front(claim.unbegun_.size()));
  }
}

void Backlog::give_back(Run run) {
  add(claimed_, -run.size());
  const auto place = std::ranges::lower_bound(returned_, run.sequence(), {}, &Run::sequence);
  returned_.insert(place, std::move(run));
}

void Backlog::resume(TimePoint now) {
  const std::lock_guard lock{mutex_};
  while (!postponed_.empty() && postponed_.begin()->first <= now) {
    give_back(std::move(postponed_.extract(postponed_.begin()).mapped()));
  }
  note_postponed();
}

void Backlog::note_postponed() {
  const bool any = !postponed_.empty();
  if (has_postponed_.exchange(any) != any && in_turn_) {
    add_bars(any ? 1 : -1);
  }
}

std::optional<std::int64_t> Backlog::oldest_returned() {
  const std::lock_guard lock{mutex_};
  return returned_.empty() ? std::nullopt : std::optional{returned_.front().sequence()};
}

Run Backlog::evict(std::int64_t most, Outcome outcome) {
  const std::lock_guard lock{mutex_};
  return count_out(take_in_sequence(most), outcome);
}

Run Backlog::drop_oldest(std::int64_t most) {
  const std::lock_guard lock{mutex_};
  return count_out(take_new(most), Outcome::dropped);
}

Run Backlog::count_out(Run run, Outcome outcome) {
  vacate(run.amount());
  tally_.add(outcome, run.size());
  return run;
}

void Backlog::freeze() {
  const std::lock_guard lock{mutex_};
  frozen_ = true;
}

void Backlog::write_off() {
  const std::lock_guard lock{mutex_};
  for (Claim* claim : claims_) {
    settle(*claim);
    tally_.add(Outcome::abandoned, claim->owned_ - claim->accounted_);
    claim->accounted_ = claim->owned_;
  }
}

Amount Backlog::occupancy() const {
  const Amount left{left_events_.load(), left_bytes_.load()};
  return Amount{entered_events_.load(), entered_bytes_.load()} - left;
}

bool Backlog::drained() {
  const std::lock_guard lock{mutex_};
  return unclaimed() == 0 && claims_.empty() && postponed_.empty();
}

Backlog::Progress Backlog::progress() {
  const std::lock_guard lock{mutex_};
  const TimePoint now = Clock::now();
  Progress progress;
  for (Claim* claim : claims_) {
    settle(*claim);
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
  const std::lock_guard lock{mutex_};
  return std::exchange(costs_, {});
}

Duration Backlog::wait_quantile(double fraction) {
  const std::lock_guard lock{mutex_};
  return waits_.quantile(fraction);
}

}  // namespace seda::scheduler
