#include "seda/scheduler/queue/backlog.hpp"

namespace seda::scheduler {

bool Claim::contest(std::int64_t index) { return !stepwise_ && confirm(index); }

bool Claim::confirm(std::int64_t index) {
  const std::scoped_lock lock{backlog_->mutex_};
  backlog_->update_progress(*this);
  kept_ = owned_ + unbegun_.size();
  return index < kept_;
}

void Claim::set_stepwise(bool stepwise) {
  stepwise_ = stepwise;
  limit_.store(0, std::memory_order_relaxed);
}

Slot Claim::slot(std::int64_t index) const {
  return batch_.empty() ? first_.later(index, event_size_)
                        : batch_[static_cast<std::size_t>(index)];
}

std::span<const Tag> Claim::tags(std::int64_t first, std::int64_t count) const {
  const std::span<const Tag> all = holding_.tags;
  return all.empty()
             ? all
             : all.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
}

bool Claim::record(Outcome outcome) {
  const std::scoped_lock lock{backlog_->mutex_};
  backlog_->update_progress(*this);
  if (accounted_ >= begun_.load(std::memory_order_relaxed)) {
    return false;
  }
  ++accounted_;
  backlog_->tally_.add(outcome, 1);
  return true;
}

void Claim::cut() {
  const Backlog::Change change{*backlog_};
  backlog_->cut(*this);
}

Claim::Pin Claim::pin() {
  const Backlog::Change change{*backlog_};
  backlog_->cut(*this);
  const std::span keys = tags(current(), owned_ - current());
  Pin pin{chunks_, {keys.begin(), keys.end()}};
  pin.chunks.push_back(unbegun_.chunk());
  for (const Tag key : keys) {
    backlog_->selector_->add_stuck(key, 1);
  }
  return pin;
}

bool Claim::postpone(Run& event, TimePoint due) {
  Backlog& backlog = *backlog_;
  const Backlog::Change change{backlog};
  if (backlog.frozen_) {
    return false;
  }
  backlog.cut(*this);
  ++accounted_;
  ++backlog.postponements_;
  backlog.free_room(Amount{} - event.amount());
  event.set_sequence(slot(current()).sequence);
  const Tag tag = holding_.tags.empty() ? 0 : tags(current(), 1).front();
  backlog.selector_->add_postponed(tag, 1);
  backlog.postponed_.emplace(due, Backlog::Postponed{std::move(event), tag});
  return true;
}

}  // namespace seda::scheduler
