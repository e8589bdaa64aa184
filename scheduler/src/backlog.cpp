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

void Backlog::push(Run run) {
  const Amount amount = run.amount();
  run.set_accepted(Clock::now());
  fifo_.push(std::move(run));
  add(entered_bytes_, amount.bytes);
  add(entered_events_, amount.events);
}

bool Backlog::claim(Claim& claim, std::int64_t most, bool whole) {
  const std::lock_guard lock{mutex_};
  end(claim);
  if (most == 0 || frozen()) {
    return false;
  }
  const bool returned = returned_ > 0;
  Run run = take_oldest(most);
  if (run.empty()) {
    return false;
  }
  claim.made_ = Clock::now();
  if (!returned) {
    run.set_sequence(std::exchange(sequence_, sequence_ + run.size()));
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
  own(claim, whole ? claim.kept_ : 1);
  return true;
}

void Backlog::end(Claim& claim) {
  if (claim.backlog_ == nullptr) {
    return;
  }
  settle(claim);
  const double cost = to_seconds(claim.cost_);
  const auto events = static_cast<double>(claim.kept_);
  costs_ = {costs_.events + events, costs_.sum + cost, costs_.squares + (cost * cost / events),
            costs_.runs + 1};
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

Run Backlog::take_oldest(std::int64_t most) {
  if (front_.empty() && !pull()) {
    return {};
  }
  // Events that were published one by one often lie side by side, and can leave as one run.
  while (returned_ == 0 && front_[0].size() < most && (front_.size() > 1 || pull()) &&
         front_[0].absorb(front_[1])) {
    front_.erase(front_.begin() + 1);
  }
  Run run;
  if (front_[0].size() > most) {
    run = front_[0].take_front(most);
  } else {
    run = std::move(front_[0]);
    front_.pop_front();
    returned_ -= std::min<std::size_t>(returned_, 1);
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
  std::vector<Claim*> cut;
  for (Claim* claim : claims_) {
    if (claim->made_ <= cutoff) {
      any_old = true;
      settle(*claim);
      if (!claim->unbegun_.empty()) {
        claim->limit_.store(0, std::memory_order_relaxed);
        cut.push_back(claim);
      }
    }
  }
  if (!cut.empty()) {
    heavy_fence();  // Pairs with Claim::begin. From here, `begun_` is the truth.
  }
  for (Claim* claim : cut) {
    settle(*claim);
    if (Run rest = claim->unbegun_.take_front(claim->unbegun_.size()); !rest.empty()) {
      add(claimed_, -rest.size());
      const auto last = front_.begin() + static_cast<std::ptrdiff_t>(returned_++);
      const auto place =
          std::ranges::lower_bound(front_.begin(), last, rest.sequence(), {}, &Run::sequence);
      front_.insert(place, std::move(rest));
    }
  }
  return any_old;
}

bool Backlog::holds_returned_runs() {
  const std::lock_guard lock{mutex_};
  return returned_ > 0;
}

Run Backlog::evict(std::int64_t most, Outcome outcome) {
  const std::lock_guard lock{mutex_};
  Run run = take_oldest(most);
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
  return unclaimed() == 0 && claims_.empty();
}

Backlog::Progress Backlog::progress() {
  const std::lock_guard lock{mutex_};
  const TimePoint now = Clock::now();
  Progress progress;
  for (Claim* claim : claims_) {
    settle(*claim);
    if (claim->owned_ > claim->accounted_) {
      progress.in_flight += claim->owned_ - claim->accounted_;
      progress.oldest_claim = std::max(progress.oldest_claim, now - claim->made_);
    }
  }
  progress.tally = tally_;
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
