#include "async_call.hpp"

#include <utility>

namespace seda::detail {

void Mailbox::post(News news) {
  std::unique_lock lock{mutex_};
  news_.push_back(news);
  if (news_.size() == 1) {
    lock.unlock();
    wakeup_.notify();
  }
}

void Mailbox::collect(std::vector<News>& news) {
  news.clear();
  const std::scoped_lock lock{mutex_};
  news.swap(news_);
}

Flight::Flight(Workplace& place, Mailbox& mailbox, IoLoop& loop, std::size_t loop_number,
               const scheduler::Stopwatch& blocked)
    : place_{place},
      mailbox_{mailbox},
      loop_number_{loop_number},
      claim_{&blocked},
      judge_{place, claim_},
      coroutine_{loop.make_coroutine(*this)} {}

Flight::~Flight() { end(); }

bool Flight::take_off(Emitter& emitter) {
  landed_ = true;
  has_emitted_ = false;
  if (const std::optional<Fault> refusal = judge_.refusal()) {
    judge_.refuse_all(emitter, *refusal);
    return false;
  }
  const scheduler::Slot slot = claim_.current_slot();
  event_ = slot.event;
  trail_ = slot.take_trail();
  Tracker* const tracker = Tracker::of(trail_);
  if (auto mishap = tracker != nullptr ? judge_.screen(*tracker) : std::nullopt) {
    claim_.set_cost({});
    fail(emitter, event_, std::move(*mishap));
    return false;
  }
  landed_ = false;
  coroutine_->start(event_, judge_.timeout());
  on_stop_.emplace(place_.stop.get_token(), Canceller{coroutine_.get()});
  if (tracker != nullptr) {
    on_lapse_.emplace(tracker->token(), Canceller{coroutine_.get()});
  }
  return true;
}

void Flight::on_end(Delivery* result, Mishap mishap) {
  mishap_ = std::move(mishap);
  mailbox_.post({this, result, true});
}

bool Flight::land(Emitter& emitter, bool event_survives) {
  landed_ = true;
  on_stop_.reset();
  on_lapse_.reset();
  const bool failed = mishap_.error || mishap_.timed_out;
  if (failed) {
    fail(emitter, event_survives ? event_ : nullptr, std::exchange(mishap_, {}));
  }
  judge_.conclude(Clock::now());
  return !failed;
}

void Flight::fail(Emitter& emitter, void* event, Mishap mishap) {
  const Emitter::InHand in_hand{emitter, trail_};
  judge_.fail(emitter, event, std::move(mishap), has_emitted_);
}

void Flight::hold(Delivery& delivery, bool is_result) {
  has_emitted_ = true;
  held_.push_back({&delivery, is_result});
}

void Flight::send_held(Emitter& emitter) {
  for (Held& held : held_) {
    try {
      const Emitter::InHand in_hand{emitter, inherited(trail_)};
      held.delivery->send(emitter);
    } catch (...) {
      held.error = std::current_exception();
    }
    if (held.error && held.is_result) {
      fail(emitter, nullptr, {.error = held.error});
    }
    sent_.push_back(std::move(held));
  }
  held_.clear();
}

void Flight::release_sent() {
  for (Held& sent : sent_) {
    sent.delivery->release(std::move(sent.error));
  }
  sent_.clear();
}

void Flight::end() {
  if (event_ != nullptr) {
    place_.queue.layout().destroy(std::exchange(event_, nullptr), 1);
    claim_.begin_next();
  }
  place_.queue.end_claim(claim_);
  if (trail_ && !landed_) {
    trail_->lose(scheduler::Outcome::abandoned);
  }
  trail_ = nullptr;
}

}  // namespace seda::detail
