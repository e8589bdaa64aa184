#include "async_dispatcher.hpp"

#include <algorithm>

namespace seda::detail {

AsyncDispatcher::AsyncDispatcher(StageContext& place, IoPool& io, bool events_survive)
    : place_{place},
      io_{io},
      events_survive_{events_survive},
      context_{*this, place.outputs, blocked_, place.stop.get_token()},
      ordered_{place.discipline.mode == Mode::ordered} {
  context_.emitter().set_pace(scheduler::Pace::by_run);
}

bool AsyncDispatcher::run(const std::function<void()>& on_wake) {
  place_.queue.parking().arrive();
  while (!place_.queue.parking().dismissed()) {
    on_wake();
    receive();
    settle();
    const Duration pause = launch();
    if (!sent_.empty()) {
      continue;
    }
    if (airborne_ == 0 && place_.queue.finish()) {
      return true;
    }
    rest(pause);
  }
  return false;
}

void AsyncDispatcher::receive() {
  mailbox_.collect(news_);
  for (const auto& [call, delivery, ended] : news_) {
    if ((!ended || call->land(context_.emitter(), events_survive_)) && delivery != nullptr) {
      call->hold(*delivery, ended);
    }
    offer(*call);
  }
  send_in_turn();
}

// Sends what the flight has made, unless that must wait for its turn.
void AsyncDispatcher::offer(AsyncCall& call) {
  if (overtaken_.contains(call.sequence())) {
    waiting_.insert(call.sequence());
    return;
  }
  if (const auto place = by_age_.find(call.sequence()); place != by_age_.end()) {
    if (!call.landed() || !call.comes_again()) {
      waiting_.insert(call.sequence());
      return;
    }
    place->second = nullptr;
  }
  send(call);
}

void AsyncDispatcher::send(AsyncCall& call) {
  call.send_held(context_.emitter());
  sent_.push_back(&call);
}

// Those are the calls inside the handler that hold up one with something to send.
void AsyncDispatcher::set_slow_calls_aside() {
  const auto last = waiting_.empty() ? by_age_.begin() : by_age_.lower_bound(*waiting_.rbegin());
  for (auto place = by_age_.begin(); place != last;) {
    const auto next = std::next(place);
    if (place->second != nullptr && !waiting_.contains(place->first)) {
      overtaken_.insert(by_age_.extract(place));
    }
    place = next;
  }
}

void AsyncDispatcher::send_in_turn() {
  const bool in_order = ordered_;
  if (!in_order) {
    by_age_.merge(overtaken_);
  } else if (overtaking_.load() && overtaking_.exchange(false)) {
    set_slow_calls_aside();
  }
  for (auto place = by_age_.begin(); place != by_age_.end();) {
    AsyncCall* const call = place->second;
    if (waiting_.erase(place->first) > 0) {
      send(*call);
    }
    if (!in_order || (call != nullptr ? call->landed() : swept_.load())) {
      place = by_age_.erase(place);
    } else {
      break;
    }
  }
  out_of_turn_ = waiting_.size();
}

// A coroutine goes on, and a key is free, only once the next queue has what was emitted.
void AsyncDispatcher::settle() {
  context_.emitter().flush();
  std::ranges::sort(sent_);
  sent_.erase(std::ranges::unique(sent_).begin(), sent_.end());
  for (AsyncCall* call : sent_) {
    call->release_sent();
    if (call->landed() && !waiting_.contains(call->sequence())) {
      call->end();
      spares_[call->loop()].push_back(call);
      finishing_.set(--airborne_ > 0);
    }
  }
  sent_.clear();
}

// Returns how long its rate keeps it from launching more, if it does.
Duration AsyncDispatcher::launch() {
  constexpr int most_between_landings = 1024;
  if (auto& gate = place_.gate; gate && gate->on_trial() && !waiting_.empty() && head_is_back()) {
    gate->call_off_trial();  // The trial may be waiting for its turn.
  }
  Duration pause{};
  bool launched = true;
  for (int count = 0; launched && has_room() && place_.queue.has_claimable(); ++count) {
    if (count == most_between_landings) {
      mailbox_.wakeup().notify();
      break;
    }
    if (!place_.pacer.active()) {
      launched = launch_one();
      continue;
    }
    launched = false;
    pause = place_.pacer.admit(Clock::now(), [&](std::int64_t) { return launched = launch_one(); });
  }
  return pause;
}

bool AsyncDispatcher::head_is_postponed() const {
  return !by_age_.empty() && by_age_.begin()->second == nullptr;
}

// The event that all the others wait for gets a place, whatever the window.
bool AsyncDispatcher::head_is_back() {
  return head_is_postponed() && place_.queue.oldest_returned() == by_age_.begin()->first;
}

bool AsyncDispatcher::launch_one() {
  spares_.resize(io_.size());
  next_loop_ = (next_loop_ + 1) % spares_.size();
  std::vector<AsyncCall*>& spares = spares_[next_loop_];
  if (spares.empty()) {
    spares.push_back(
        &calls_.emplace_back(place_, mailbox_, io_.loop(next_loop_), next_loop_, blocked_));
  }
  AsyncCall& call = *spares.back();
  if (!call.claim()) {
    return false;
  }
  spares.pop_back();
  finishing_.set(++airborne_ > 0);
  if (call.take_off(context_.emitter())) {
    if (ordered_) {
      by_age_[call.sequence()] = &call;
    }
  } else {
    by_age_.erase(call.sequence());
    sent_.push_back(&call);
  }
  return true;
}

// Only a dispatcher that could launch an event asks to be woken by one.
void AsyncDispatcher::rest(Duration pause) {
  constexpr Duration longest_nap = std::chrono::milliseconds{10};
  scheduler::Wakeup& wakeup = mailbox_.wakeup();
  if (pause > Duration{} || !has_room()) {
    wakeup.wait_until(after(pause > Duration{} ? std::min(pause, longest_nap) : longest_nap));
    return;
  }
  scheduler::Parking& parking = place_.queue.parking();
  place_.queue.park(wakeup);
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
  place_.queue.parking().dismiss();
  mailbox_.wakeup().notify();
}

}  // namespace seda::detail
