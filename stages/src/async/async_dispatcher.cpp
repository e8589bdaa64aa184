#include "async_dispatcher.hpp"

#include <algorithm>

namespace seda::detail {

Courier::Courier(Workplace& place, IoPool& io, bool events_survive)
    : place_{place},
      io_{io},
      events_survive_{events_survive},
      lane_{*this, place.outputs, blocked_, place.stop.get_token()},
      ordered_{place.discipline.mode == Mode::ordered} {
  lane_.emitter().set_pace(scheduler::Pace::by_run);
}

bool Courier::run(const std::function<void()>& on_wake) {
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

void Courier::receive() {
  mailbox_.collect(news_);
  for (const auto& [flight, delivery, ended] : news_) {
    if ((!ended || flight->land(lane_.emitter(), events_survive_)) && delivery != nullptr) {
      flight->hold(*delivery, ended);
    }
    offer(*flight);
  }
  send_in_turn();
}

// Sends what the flight has made, unless that must wait for its turn.
void Courier::offer(Flight& flight) {
  if (overtaken_.contains(flight.sequence())) {
    waiting_.insert(flight.sequence());
    return;
  }
  if (const auto place = by_age_.find(flight.sequence()); place != by_age_.end()) {
    if (!flight.landed() || !flight.comes_again()) {
      waiting_.insert(flight.sequence());
      return;
    }
    place->second = nullptr;
  }
  send(flight);
}

void Courier::send(Flight& flight) {
  flight.send_held(lane_.emitter());
  sent_.push_back(&flight);
}

// Those are the flights inside the handler that hold up one with something to send.
void Courier::set_slow_flights_aside() {
  const auto last = waiting_.empty() ? by_age_.begin() : by_age_.lower_bound(*waiting_.rbegin());
  for (auto place = by_age_.begin(); place != last;) {
    const auto next = std::next(place);
    if (place->second != nullptr && !waiting_.contains(place->first)) {
      overtaken_.insert(by_age_.extract(place));
    }
    place = next;
  }
}

void Courier::send_in_turn() {
  const bool in_order = ordered_;
  if (!in_order) {
    by_age_.merge(overtaken_);
  } else if (overtaking_.load() && overtaking_.exchange(false)) {
    set_slow_flights_aside();
  }
  for (auto place = by_age_.begin(); place != by_age_.end();) {
    Flight* const flight = place->second;
    if (waiting_.erase(place->first) > 0) {
      send(*flight);
    }
    if (!in_order || (flight != nullptr ? flight->landed() : swept_.load())) {
      place = by_age_.erase(place);
    } else {
      break;
    }
  }
  out_of_turn_ = waiting_.size();
}

// A coroutine goes on, and a key is free, only once the next queue has what was emitted.
void Courier::settle() {
  lane_.emitter().flush();
  std::ranges::sort(sent_);
  sent_.erase(std::ranges::unique(sent_).begin(), sent_.end());
  for (Flight* flight : sent_) {
    flight->release_sent();
    if (flight->landed() && !waiting_.contains(flight->sequence())) {
      flight->end();
      spares_[flight->loop()].push_back(flight);
      finishing_.set(--airborne_ > 0);
    }
  }
  sent_.clear();
}

// Returns how long its rate keeps it from launching more, if it does.
Duration Courier::launch() {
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

bool Courier::head_is_postponed() const {
  return !by_age_.empty() && by_age_.begin()->second == nullptr;
}

// The event that all the others wait for gets a place, whatever the window.
bool Courier::head_is_back() {
  return head_is_postponed() && place_.queue.oldest_returned() == by_age_.begin()->first;
}

bool Courier::launch_one() {
  spares_.resize(io_.size());
  next_loop_ = (next_loop_ + 1) % spares_.size();
  std::vector<Flight*>& spares = spares_[next_loop_];
  if (spares.empty()) {
    spares.push_back(
        &flights_.emplace_back(place_, mailbox_, io_.loop(next_loop_), next_loop_, blocked_));
  }
  Flight& flight = *spares.back();
  if (!flight.claim()) {
    return false;
  }
  spares.pop_back();
  finishing_.set(++airborne_ > 0);
  if (flight.take_off(lane_.emitter())) {
    if (ordered_) {
      by_age_[flight.sequence()] = &flight;
    }
  } else {
    by_age_.erase(flight.sequence());
    sent_.push_back(&flight);
  }
  return true;
}

// Only a courier that could launch an event asks to be woken by one.
void Courier::rest(Duration pause) {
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

void Courier::set_window(std::size_t flights) {
  window_ = flights;
  mailbox_.wakeup().notify();
}

void Courier::note_sweep() {
  swept_ = true;
  mailbox_.wakeup().notify();
}

void Courier::overtake_slow_events() {
  if (ordered_ && out_of_turn_ > 0) {
    overtaking_ = true;
    mailbox_.wakeup().notify();
  }
}

void Courier::give_up_order() {
  if (ordered_.exchange(false)) {
    mailbox_.wakeup().notify();
  }
}

void Courier::dismiss() {
  place_.queue.parking().dismiss();
  mailbox_.wakeup().notify();
}

}  // namespace seda::detail
