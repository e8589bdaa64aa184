#include "async_dispatcher.hpp"

#include <algorithm>

namespace seda::detail {

AsyncDispatcher::AsyncDispatcher(StageContext& stage, IoPool& io, bool events_survive)
    : stage_{stage},
      io_{io},
      events_survive_{events_survive},
      context_{*this, stage.outputs, blocked_, stage.stop.get_token()},
      ordered_{stage.discipline.mode == Mode::ordered} {
  context_.emitter().set_pace(scheduler::Pace::by_run);
}

bool AsyncDispatcher::run(const std::function<void()>& on_wake) {
  stage_.queue.parking().arrive();
  while (!stage_.queue.parking().dismissed()) {
    on_wake();
    receive();
    flush_and_release();
    const Duration pause = start_calls();
    if (!sent_.empty()) {
      continue;
    }
    if (in_flight_ == 0 && stage_.queue.finish()) {
      return true;
    }
    sleep(pause);
  }
  return false;
}

void AsyncDispatcher::receive() {
  mailbox_.collect(messages_);
  for (const auto& [call, delivery, ended] : messages_) {
    if ((!ended || call->handle_return(context_.emitter(), events_survive_)) &&
        delivery != nullptr) {
      call->hold(*delivery, ended);
    }
    send_or_hold(*call);
  }
  send_in_turn();
}

// Sends the call's output, unless it must wait for an earlier event.
void AsyncDispatcher::send_or_hold(AsyncCall& call) {
  if (overtaken_.contains(call.sequence())) {
    waiting_.insert(call.sequence());
    return;
  }
  if (const auto entry = by_age_.find(call.sequence()); entry != by_age_.end()) {
    if (!call.has_returned() || !call.is_postponed()) {
      waiting_.insert(call.sequence());
      return;
    }
    entry->second = nullptr;
  }
  send(call);
}

void AsyncDispatcher::send(AsyncCall& call) {
  call.send_held(context_.emitter());
  sent_.push_back(&call);
}

// A slow call is still inside the handler, and holds up a later call that has something to send.
void AsyncDispatcher::set_slow_calls_aside() {
  const auto last = waiting_.empty() ? by_age_.begin() : by_age_.lower_bound(*waiting_.rbegin());
  for (auto entry = by_age_.begin(); entry != last;) {
    const auto next = std::next(entry);
    if (entry->second != nullptr && !waiting_.contains(entry->first)) {
      overtaken_.insert(by_age_.extract(entry));
    }
    entry = next;
  }
}

void AsyncDispatcher::send_in_turn() {
  const bool in_order = ordered_;
  if (!in_order) {
    by_age_.merge(overtaken_);
  } else if (overtaking_.load() && overtaking_.exchange(false)) {
    set_slow_calls_aside();
  }
  for (auto entry = by_age_.begin(); entry != by_age_.end();) {
    AsyncCall* const call = entry->second;
    if (waiting_.erase(entry->first) > 0) {
      send(*call);
    }
    if (!in_order || (call != nullptr ? call->has_returned() : swept_.load())) {
      entry = by_age_.erase(entry);
    } else {
      break;
    }
  }
  out_of_turn_ = waiting_.size();
}

// A coroutine resumes, and its event's key is freed, only once the next queue has what it emitted.
void AsyncDispatcher::flush_and_release() {
  context_.emitter().flush();
  std::ranges::sort(sent_);
  sent_.erase(std::ranges::unique(sent_).begin(), sent_.end());
  for (AsyncCall* call : sent_) {
    call->release_sent();
    if (call->has_returned() && !waiting_.contains(call->sequence())) {
      call->end();
      idle_calls_[call->loop()].push_back(call);
      finishing_.set(--in_flight_ > 0);
    }
  }
  sent_.clear();
}

// Returns how long the stage's rate limit delays the next call, or zero.
Duration AsyncDispatcher::start_calls() {
  constexpr int most_per_round = 1024;
  if (auto& gate = stage_.gate;
      gate && gate->on_trial() && !waiting_.empty() && head_is_claimable()) {
    gate->cancel_trial();  // The trial's output may be waiting for the head.
  }
  Duration pause{};
  bool started = true;
  for (int count = 0; started && has_room() && stage_.queue.has_claimable(); ++count) {
    if (count == most_per_round) {
      mailbox_.wakeup().notify();
      break;
    }
    if (!stage_.pacer.active()) {
      started = start_call();
      continue;
    }
    started = false;
    pause = stage_.pacer.admit(Clock::now(), [&](std::int64_t) { return started = start_call(); });
  }
  return pause;
}

bool AsyncDispatcher::head_is_postponed() const {
  return !by_age_.empty() && by_age_.begin()->second == nullptr;
}

// Whether the head was postponed and can be claimed again. It may then exceed the window, since all
// the other events wait for it.
bool AsyncDispatcher::head_is_claimable() {
  return head_is_postponed() && stage_.queue.oldest_returned() == by_age_.begin()->first;
}

bool AsyncDispatcher::start_call() {
  idle_calls_.resize(io_.size());
  next_loop_ = (next_loop_ + 1) % idle_calls_.size();
  std::vector<AsyncCall*>& idle = idle_calls_[next_loop_];
  if (idle.empty()) {
    idle.push_back(
        &calls_.emplace_back(stage_, mailbox_, io_.loop(next_loop_), next_loop_, blocked_));
  }
  AsyncCall& call = *idle.back();
  if (!call.claim()) {
    return false;
  }
  idle.pop_back();
  finishing_.set(++in_flight_ > 0);
  if (call.start(context_.emitter())) {
    if (ordered_) {
      by_age_[call.sequence()] = &call;
    }
  } else {
    by_age_.erase(call.sequence());
    sent_.push_back(&call);
  }
  return true;
}

// The dispatcher parks on the queue, to be woken by a new event, only if it could start a call.
void AsyncDispatcher::sleep(Duration pause) {
  constexpr Duration longest_nap = std::chrono::milliseconds{10};
  scheduler::Wakeup& wakeup = mailbox_.wakeup();
  if (pause > Duration{} || !has_room()) {
    wakeup.wait_until(after(pause > Duration{} ? std::min(pause, longest_nap) : longest_nap));
    return;
  }
  scheduler::Parking& parking = stage_.queue.parking();
  stage_.queue.park(wakeup);
  wakeup.wait_until(head_is_postponed() ? after(longest_nap) : never);
  if (parking.withdraw(wakeup)) {
    parking.arrive();
  } else {
    parking.resume();
  }
}

void AsyncDispatcher::set_window(std::size_t calls) {
  window_ = calls;
  mailbox_.wakeup().notify();
}

void AsyncDispatcher::note_sweep() {
  swept_ = true;
  mailbox_.wakeup().notify();
}

void AsyncDispatcher::overtake_slow_events() {
  if (ordered_ && out_of_turn_ > 0) {
    overtaking_ = true;
    mailbox_.wakeup().notify();
  }
}

void AsyncDispatcher::give_up_order() {
  if (ordered_.exchange(false)) {
    mailbox_.wakeup().notify();
  }
}

void AsyncDispatcher::dismiss() {
  stage_.queue.parking().dismiss();
  mailbox_.wakeup().notify();
}

}  // namespace seda::detail
