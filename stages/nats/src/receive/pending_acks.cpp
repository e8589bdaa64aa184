#include "pending_acks.hpp"

#include <algorithm>
#include <utility>

namespace seda::nats {

using namespace std::chrono_literals;

void PendingAcks::adopt_limits(const ConsumerInfo& consumer, std::int64_t max_payload) {
  const std::scoped_lock lock{mutex_};
  ack_wait_ = std::max<Duration>(consumer.ack_wait, 6ms);
  max_deliver_ = consumer.max_deliver;
  window_.set_limits({.messages = consumer.max_pull_messages,
                      .bytes = consumer.max_pull_bytes,
                      .life = consumer.max_pull_life,
                      .max_payload = max_payload});
}

void PendingAcks::receive(Message message, Position position, std::uint64_t deliveries) {
  const std::int64_t bytes = size_of(message);
  Pending pending{natsMsg_GetReply(message.get()), position, deliveries, bytes, Clock::now()};
  const std::scoped_lock lock{mutex_};
  bytes_ += bytes;
  offer({std::move(message), pending_.insert(pending_.end(), std::move(pending)), position,
         deliveries});
  if (window_.note_arrival(bytes) || pending_.size() == 1) {
    wakeup_.notify();
  }
}

void PendingAcks::receive_status(std::uint64_t pull, const Status& status) {
  constexpr int expired = 408;
  const bool no_room = status.description == "Message Size Exceeds MaxBytes";
  const std::scoped_lock lock{mutex_};
  window_.note_pull_end(pull, no_room);
  if (!no_room && status.code != expired && status.description != "Batch Completed") {
    refusal_ = status.code == Status::no_responders ? "nothing answers" : status.description;
  }
  wakeup_.notify();
}

void PendingAcks::offer(Delivery delivery) {
  arrived_.push_back(std::move(delivery));
  ++untaken_;
  if (arrived_.size() == 1 || std::ssize(pending_) == untaken_) {
    changed_.notify_all();
  }
}

std::deque<PendingAcks::Delivery> PendingAcks::take(TimePoint deadline) {
  std::unique_lock lock{mutex_};
  changed_.wait_until(lock, deadline, [this] { return !arrived_.empty(); });
  return std::exchange(arrived_, {});
}

Receipt PendingAcks::receipt_for(Delivery& delivery, bool last_chance) {
  std::unique_lock lock{mutex_};
  --untaken_;
  const bool last_delivery = is_last_delivery(*delivery.handle);
  if (last_delivery && !last_chance) {
    delivery.handle->kept = std::move(delivery.message);
  }
  lock.unlock();
  auto on_end = [self = shared_from_this(), pending = delivery.handle, last_chance](
                    Fate fate, std::string_view reason) {
    self->on_receipt(pending, fate, reason, last_chance);
  };
  return Receipt{std::move(on_end), last_delivery ? Resumable::no : Resumable::as_the_source};
}

void PendingAcks::on_receipt(Handle pending, Fate fate, std::string_view reason, bool last_chance) {
  constexpr std::size_t failures_kept = 10'000;
  const std::uint64_t sequence = pending->position.stream;
  const std::scoped_lock lock{mutex_};
  window_.note_message_end();
  if (fate == Fate::acknowledged) {
    failures_.erase(sequence);
    release(pending, "+ACK");
  } else if (fate == Fate::abandoned) {
    nak(pending, {});
  } else if (last_chance) {
    given_up_.insert(sequence);
    nak(pending, long_delay_);
  } else if (pending->kept) {
    offer({std::move(pending->kept), pending, pending->position, pending->deliveries,
           std::string{reason}});
  } else {
    failures_[sequence] = reason;
    if (failures_.size() > failures_kept) {  // Their redeliveries may have gone to other copies.
      failures_.erase(failures_.begin());
    }
    nak(pending, 50ms * (1 << std::min<std::uint64_t>(pending->deliveries, 9)));
  }
}

bool PendingAcks::is_last_delivery(const Pending& pending) const {
  return max_deliver_ > 0 && pending.deliveries >= max_deliver_;
}

void PendingAcks::nak(Handle pending, Duration delay) {
  if (is_last_delivery(*pending)) {
    given_up_.erase(pending->position.stream);
    stranded_.push_back(pending->position.stream);
    delay = {};
  }
  release(pending,
          delay > Duration{} ? R"(-NAK {"delay":)" + std::to_string(delay / 1ns) + '}' : "-NAK");
}

void PendingAcks::release(Handle pending, std::string notice) {
  notices_.push_back({std::move(pending->reply), std::move(notice)});
  bytes_ -= pending->bytes;
  pending_.erase(pending);
  if (std::ssize(pending_) == untaken_) {
    changed_.notify_all();
    wakeup_.notify();
  }
}

bool PendingAcks::put_off_if_given_up(const Delivery& delivery) {
  const std::scoped_lock lock{mutex_};
  if (!given_up_.contains(delivery.position.stream)) {
    return false;
  }
  --untaken_;
  nak(delivery.handle, long_delay_);
  return true;
}

std::string PendingAcks::last_failure(const Delivery& delivery) {
  const std::scoped_lock lock{mutex_};
  const auto failure = failures_.find(delivery.position.stream);
  return failure != failures_.end() ? failure->second : "";
}

std::vector<std::uint64_t> PendingAcks::take_stranded() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(stranded_, {});
}

std::optional<std::string> PendingAcks::take_refusal() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(refusal_, {});
}

// Returns in time to report the messages as in progress before their `ack_wait` runs out.
void PendingAcks::await_work(Duration longest) {
  std::unique_lock lock{mutex_};
  const Duration wait =
      pending_.empty() ? PrefetchWindow::pause_after_nothing : std::min(longest, ack_wait_ / 6);
  lock.unlock();
  wakeup_.wait_until(after(wait));
}

std::vector<PendingAcks::Notice> PendingAcks::take_notices(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  while (!pending_.empty() && now - pending_.front().last_reported > ack_wait_ / 3) {
    notices_.push_back({pending_.front().reply, "+WPI"});
    pending_.front().last_reported = now;
    pending_.splice(pending_.end(), pending_, pending_.begin());
  }
  return std::exchange(notices_, {});
}

// Part of the backlog may be other sources' events.
std::optional<Pull> PendingAcks::next_pull(TimePoint now, std::size_t backlog) {
  const std::scoped_lock lock{mutex_};
  const std::int64_t messages = std::ssize(pending_);
  const std::int64_t waiting = std::min(messages, untaken_ + static_cast<std::int64_t>(backlog));
  return window_.next_pull(now, {.messages = messages, .bytes = bytes_, .waiting = waiting});
}

bool PendingAcks::empty() {
  const std::scoped_lock lock{mutex_};
  return pending_.empty();
}

bool PendingAcks::holds(std::uint64_t sequence) {
  const std::scoped_lock lock{mutex_};
  return std::ranges::contains(pending_, sequence,
                               [](const Pending& pending) { return pending.position.stream; });
}

std::size_t PendingAcks::given_up() {
  const std::scoped_lock lock{mutex_};
  return given_up_.size();
}

void PendingAcks::await_receipts(const std::stop_token& time_up) {
  const std::stop_callback wake{time_up, [this] {
                                  const std::scoped_lock lock{mutex_};
                                  changed_.notify_all();
                                }};
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return std::ssize(pending_) == untaken_ || time_up.stop_requested(); });
}

// The messages stay in the list, since their receipts may still come.
void PendingAcks::nak_all() {
  const std::scoped_lock lock{mutex_};
  for (const Pending& pending : pending_) {
    notices_.push_back({pending.reply, "-NAK"});
    if (is_last_delivery(pending)) {
      stranded_.push_back(pending.position.stream);
    }
  }
}

}  // namespace seda::nats
