#include "seda/stages/detail/input_channel.hpp"

#include <limits>
#include <optional>
#include <stdexcept>

#include "runtime/pipeline_context.hpp"
#include "seda/scheduler/queue/queue.hpp"

namespace seda::detail {

using scheduler::Amount;
using scheduler::Outbox;
using scheduler::Queue;
using scheduler::Ticket;

namespace {

[[noreturn]] void throw_not_started() {
  throw std::logic_error{"seda: an event was sent before its pipeline had started"};
}

}  // namespace

// One sender's wait for room. The sender waits for one queue at a time, and keeps that queue alive,
// since the pipeline may end meanwhile.
class InputChannel::Wait {
 public:
  Wait(Duration patience, std::stop_token stop) : patience_{patience}, stop_{std::move(stop)} {}
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() { leave(); }

  // Null unless the sender is waiting for this queue.
  Ticket* ticket_for(const Outbox& outbox) { return outbox.queue() == queue_ ? &ticket_ : nullptr; }

  [[nodiscard]] bool would_wait_for(const Outbox& outbox) const {
    return patience_ > Duration{} && outbox.queue()->options().when_full == WhenFull::block;
  }

  void turn_to(const Outbox& outbox) {
    leave();
    queue_ = outbox.queue();
  }

  void sleep() {
    if (!deadline_) {
      deadline_ = after(patience_);
    }
    const std::stop_callback on_stop{stop_, [this] { ticket_.interrupt(); }};
    if (!ticket_.wait_until(*deadline_, queue_->run_size()) || Clock::now() >= *deadline_ ||
        stop_.stop_requested()) {
      patience_ = {};
    }
  }

 private:
  void leave() {
    if (queue_) {
      queue_->intake().leave_wait_queue(ticket_);
    }
  }

  Duration patience_;
  std::stop_token stop_;
  std::optional<TimePoint> deadline_;
  std::shared_ptr<Queue> queue_;
  Ticket ticket_;
};

SendStatus InputChannel::obtain_credit(Lock& lock, Amount cost, Duration patience,
                                       const Request* request) {
  Wait wait{patience, request != nullptr ? request->token() : std::stop_token{}};
  while (!closed_) {
    if (!emitter_) {
      throw_not_started();
    }
    Outbox* const full = cost.fits_in(credit_) ? nullptr : reserve(cost, wait);
    if (full == nullptr) {
      return SendStatus::accepted;
    }
    if (!wait.would_wait_for(*full)) {
      full->queue()->intake().count_refusal();
      return SendStatus::full;
    }
    if (wait.ticket_for(*full) == nullptr) {
      wait.turn_to(*full);  // The next reserve() joins that queue's waiting senders.
      continue;
    }
    lock.unlock();
    wait.sleep();
    lock.lock();
  }
  return SendStatus::closed;
}

// Reserves room with every reader and returns null. If a reader is full, reserves nothing and
// returns that reader's outbox.
Outbox* InputChannel::reserve(Amount cost, Wait& wait) {
  constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
  credit_ = {unlimited, unlimited};
  for (Outbox* const next : emitter_->outboxes()) {
    Outbox& outbox = *next;
    Queue& queue = *outbox.queue();
    const auto room =
        queue.intake().reserve(outbox, cost.bytes, queue.lends_room(), wait.ticket_for(outbox));
    if (!room) {
      return_credit(&outbox);
      return &outbox;
    }
    credit_ = least(credit_, *room);
  }
  return nullptr;
}

// Ends the reservations with the readers before `last`, or with all.
void InputChannel::return_credit(const Outbox* last) {
  credit_ = {};
  for (Outbox* outbox : emitter_->outboxes()) {
    if (outbox == last) {
      break;
    }
    outbox->queue()->intake().end_reservation(*outbox);
  }
}

void InputChannel::open(std::deque<Output>& outputs, std::function<void()> on_close) {
  const std::scoped_lock lock{mutex_};
  if (const auto& edges = outputs.front().edges; !edges.empty()) {
    reader_ = edges.front().queue;
  }
  if (closed_) {
    on_close();
    return;
  }
  emitter_ = std::make_unique<Emitter>(outputs, blocked_);
  port_ = &emitter_->port(0);
  on_close_ = std::move(on_close);
}

void InputChannel::close() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  credit_ = {};
  if (!emitter_) {
    return;
  }
  emitter_->flush();
  for (const Outbox* outbox : emitter_->outboxes()) {
    outbox->queue()->intake().wake_senders();
  }
  emitter_.reset();
  std::exchange(on_close_, {})();
}

bool InputChannel::refuses_this_thread() const {
  const PipelineContext* const allowed = allowed_pipeline_.load();
  return allowed != nullptr && allowed != PipelineContext::of_this_thread();
}

std::shared_ptr<Queue> InputChannel::reader() {
  const std::scoped_lock lock{mutex_};
  if (!reader_) {
    throw_not_started();
  }
  return reader_;
}

}  // namespace seda::detail
