#include "reorder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace seda::detail {

using scheduler::Amount;

void Reorder::begin(Turn& turn, std::int64_t first) {
  const std::scoped_lock lock{mutex_};
  if (!may_emit(first)) {
    turn.emitter_.hold();
    running_.insert_or_assign(first, &turn);
  } else {
    head_turn_ = &turn;
  }
}

void Reorder::end(Turn& turn, std::int64_t first, std::int64_t count, bool may_wait) {
  Lock lock{mutex_};
  if (head_turn_ == &turn) {
    head_turn_ = nullptr;
  }
  if (count == 0) {
    // Another worker may have begun the next attempt already.
    if (const auto found = running_.find(first);
        found != running_.end() && found->second == &turn) {
      running_.erase(found);
    }
    turn.emitter_.release();
    return;
  }
  if (may_wait) {
    turn.finished_ = count;
    await_window(turn, first, lock);
    turn.finished_ = 0;
  }
  running_.erase(first);
  if (!may_emit(first)) {
    deposit(turn, first, count);
    return;
  }
  pass_head(turn, first + count, lock);
}

bool Reorder::skip(std::int64_t first, std::int64_t count) {
  const std::scoped_lock lock{mutex_};
  if (!order_given_up_) {
    deposits_.emplace(first, Deposit{.end = first + count, .amount = {}, .events = {}});
  }
  return !order_given_up_ && may_emit(first);
}

void Reorder::pass_over_skipped(Turn& turn) {
  Lock lock{mutex_};
  if (overtaken_) {
    return;
  }
  if (const auto skipped = deposits_.extract(head_)) {
    pass_head(turn, skipped.mapped().end, lock);
  }
}

void Reorder::await_window(Turn& turn, std::int64_t first, Lock& lock) {
  while (!may_emit(first) && !overtaken_ && !(deposited_ + Amount{1, 1}).fits_in(window_)) {
    window_full_ = true;
    lock.unlock();
    const scheduler::Stopwatch::Lap waiting{turn.blocked_};
    turn.wakeup_.wait();
    lock.lock();
  }
}

void Reorder::deposit(Turn& turn, std::int64_t first, std::int64_t count) {
  Deposit deposit{.end = first + count, .amount = {}, .events = turn.emitter_.take_events()};
  turn.emitter_.release();
  for (const auto& runs : deposit.events) {
    deposit.amount = greatest(deposit.amount, total(runs));
  }
  // A run that emitted nothing still counts against the window.
  deposit.amount.events = std::max<std::int64_t>(deposit.amount.events, 1);
  deposited_ += deposit.amount;
  deposits_.emplace(first, std::move(deposit));
}

// The head moves only after a flush, so no other worker can take itself for the head and overtake.
void Reorder::pass_head(Turn& turn, std::int64_t end, Lock& lock) {
  ++forwarding_;
  while (true) {
    lock.unlock();
    turn.emitter_.flush();
    lock.lock();
    auto next = deposits_.extract(end);
    if (next.empty()) {
      --forwarding_;
      head_ = end;
      if (const auto runner = running_.find(head_); runner != running_.end()) {
        runner->second->emitter_.release();
        runner->second->wakeup_.notify();
      }
      return;
    }
    end = next.mapped().end;
    deposited_ -= next.mapped().amount;
    turn.emitter_.add_events(std::move(next.mapped().events));
    if (window_full_ && deposited_.fits_in(window_ / 2)) {
      window_full_ = false;
      for (const auto& [first, waiting] : running_) {
        waiting->wakeup_.notify();
      }
    }
  }
}

bool Reorder::is_head(std::int64_t first) {
  const std::scoped_lock lock{mutex_};
  return first == head_;
}

bool Reorder::holds_results() const {
  const auto has_events = [](const Deposit& deposit) {
    return !std::ranges::all_of(deposit.events, std::ranges::empty);
  };
  return std::ranges::any_of(std::views::values(deposits_), has_events) ||
         std::ranges::any_of(std::views::values(running_),
                             [](const Turn* turn) { return turn->finished_ > 0; });
}

void Reorder::overtake(Emitter& emitter, const std::function<void()>& before) {
  const std::scoped_lock lock{mutex_};
  const auto runner = running_.find(head_);
  Turn* const head = runner != running_.end() ? runner->second : head_turn_;
  // A head that only has to get its events into the next queue is not slow, and is not overtaken.
  const bool head_is_sending =
      forwarding_ > 0 || (head != nullptr && (head->finished_ > 0 || !head->emitter_.empty()));
  if (overtaken_ || order_given_up_ || head_is_sending || !holds_results()) {
    return;
  }
  before();
  overtaken_ = true;
  if (head != nullptr) {
    head->emitter_.interrupt();
    running_.insert_or_assign(head_, head);
  }
  for (const auto& [first, turn] : running_) {
    // That worker leaves its emitter alone until it has this lock again.
    if (turn->finished_ > 0) {
      deposit(*turn, first, turn->finished_);
      turn->wakeup_.notify();
    }
  }
  send_deposits(emitter);
}

void Reorder::send_deposits(Emitter& emitter) {
  for (auto& [first, deposit] : std::exchange(deposits_, {})) {
    emitter.add_events(std::move(deposit.events));
  }
  emitter.flush();
}

void Reorder::give_up_order(Emitter& emitter) {
  const std::scoped_lock lock{mutex_};
  order_given_up_ = true;
  send_deposits(emitter);
  for (const auto& [first, turn] : running_) {
    turn->emitter_.release();
    turn->wakeup_.notify();
  }
}

}  // namespace seda::detail
