#include "custody.hpp"

#include <format>
#include <utility>

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

std::string again_after(Duration delay) {
  return std::format(R"(-NAK {{"delay":{}}})", delay / 1ns);
}

}  // namespace

void Custody::receive(Message message, std::uint64_t sequence, std::uint64_t deliveries) {
  Held held{natsMsg_GetReply(message.get()), sequence, deliveries, Clock::now()};
  const std::lock_guard lock{mutex_};
  appetite_.note_arrival(natsMsg_GetDataLength(message.get()));
  arrived_.push_back(
      {std::move(message), held_.insert(held_.end(), std::move(held)), sequence, deliveries});
  ++untaken_;
  if (arrived_.size() == 1) {
    changed_.notify_all();
  }
  if (held_.size() == 1) {
    news_.notify();
  }
}

std::deque<Custody::Delivery> Custody::take(TimePoint deadline) {
  std::unique_lock lock{mutex_};
  changed_.wait_until(lock, deadline, [this] { return !arrived_.empty(); });
  return std::exchange(arrived_, {});
}

Receipt Custody::receipt_for(const Delivery& delivery, bool last_chance) {
  std::unique_lock lock{mutex_};
  --untaken_;
  lock.unlock();
  return Receipt{
      [self = shared_from_this(), held = delivery.held, last_chance](
          Fate fate, std::string_view reason) { self->settle(held, fate, reason, last_chance); }};
}

void Custody::settle(std::list<Held>::iterator held, Fate fate, std::string_view reason,
                     bool last_chance) {
  constexpr std::size_t failures_kept = 10'000;
  const std::lock_guard lock{mutex_};
  appetite_.note_end();
  if (fate != Fate::failed) {
    failures_.erase(held->sequence);
    release(held, fate == Fate::acknowledged ? "+ACK" : "-NAK");
  } else if (last_chance) {
    given_up_.insert(held->sequence);
    release(held, again_after(long_delay_));
  } else {
    failures_[held->sequence] = reason;
    if (failures_.size() > failures_kept) {  // Other copies may have got them.
      failures_.erase(failures_.begin());
    }
    release(held, again_after(50ms * (1 << std::min<std::uint64_t>(held->deliveries, 9))));
  }
}

void Custody::release(std::list<Held>::iterator held, std::string notice) {
  notices_.push_back({std::move(held->reply), std::move(notice)});
  held_.erase(held);
  if (std::ssize(held_) == untaken_) {
    changed_.notify_all();
    news_.notify();
  }
}

bool Custody::put_off_if_given_up(const Delivery& delivery) {
  const std::lock_guard lock{mutex_};
  if (!given_up_.contains(delivery.sequence)) {
    return false;
  }
  --untaken_;
  release(delivery.held, again_after(long_delay_));
  return true;
}

std::string Custody::last_failure(const Delivery& delivery) {
  const std::lock_guard lock{mutex_};
  const auto failure = failures_.find(delivery.sequence);
  return failure != failures_.end() ? failure->second : "";
}

std::vector<Custody::Notice> Custody::take_notices(TimePoint now) {
  const std::lock_guard lock{mutex_};
  while (!held_.empty() && now - held_.front().last_heard_of > ack_wait_ / 3) {
    notices_.push_back({held_.front().reply, "+WPI"});
    held_.front().last_heard_of = now;
    held_.splice(held_.end(), held_, held_.begin());
  }
  return std::exchange(notices_, {});
}

// Part of the backlog may be other sources' events.
std::int64_t Custody::appetite(TimePoint now, std::size_t backlog) {
  const std::lock_guard lock{mutex_};
  const std::int64_t held = std::ssize(held_);
  return appetite_.ask(now, held, std::min(held, untaken_ + static_cast<std::int64_t>(backlog)));
}

std::size_t Custody::held() {
  const std::lock_guard lock{mutex_};
  return held_.size();
}

std::size_t Custody::given_up() {
  const std::lock_guard lock{mutex_};
  return given_up_.size();
}

void Custody::await_receipts() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return std::ssize(held_) == untaken_; });
}

}  // namespace seda::nats
