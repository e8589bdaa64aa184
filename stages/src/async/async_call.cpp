#include "async_call.hpp"

#include <utility>

namespace seda::detail {

void Mailbox::post(Message message) {
  std::unique_lock lock{mutex_};
  messages_.push_back(message);
  if (messages_.size() == 1) {
    lock.unlock();
    wakeup_.notify();
  }
}

void Mailbox::collect(std::vector<Message>& messages) {
  messages.clear();
  const std::scoped_lock lock{mutex_};
  messages.swap(messages_);
}

AsyncCall::AsyncCall(StageContext& stage, Mailbox& mailbox, IoLoop& loop, std::size_t loop_number,
                     const scheduler::Stopwatch& blocked)
    : stage_{stage},
      mailbox_{mailbox},
      loop_number_{loop_number},
      claim_{&blocked},
      failure_policy_{stage, claim_},
      coroutine_{loop.make_coroutine(*this)} {}

AsyncCall::~AsyncCall() { end(); }

bool AsyncCall::start(Emitter& emitter) {
  returned_ = true;
  has_emitted_ = false;
  if (const std::optional<Fault> refusal = failure_policy_.refusal()) {
    failure_policy_.refuse_all(emitter, *refusal);
    return false;
  }
  const scheduler::Slot slot = claim_.current_slot();
  event_ = slot.event;
  event_context_ = slot.take_event_context();
  EventContext* const event_context = EventContext::of(event_context_);
  if (auto error =
          event_context != nullptr ? failure_policy_.screen(*event_context) : std::nullopt) {
    claim_.set_cost({});
    fail(emitter, event_, std::move(*error));
    return false;
  }
  returned_ = false;
  coroutine_->start(event_, failure_policy_.timeout());
  on_stop_.emplace(stage_.stop.get_token(), Canceller{coroutine_.get()});
  if (event_context != nullptr) {
    on_lapse_.emplace(event_context->token(), Canceller{coroutine_.get()});
  }
  return true;
}

void AsyncCall::on_end(Delivery* result, HandlerError error) {
  error_ = std::move(error);
  mailbox_.post({this, result, true});
}

bool AsyncCall::handle_return(Emitter& emitter, bool event_survives) {
  returned_ = true;
  on_stop_.reset();
  on_lapse_.reset();
  const bool failed = error_.error || error_.timed_out;
  if (failed) {
    fail(emitter, event_survives ? event_ : nullptr, std::exchange(error_, {}));
  }
  failure_policy_.conclude(Clock::now());
  return !failed;
}

void AsyncCall::fail(Emitter& emitter, void* event, HandlerError error) {
  const Emitter::ContextScope scope{emitter, event_context_};
  failure_policy_.fail(emitter, event, std::move(error), has_emitted_);
}

void AsyncCall::hold(Delivery& delivery, bool is_result) {
  has_emitted_ = true;
  held_.push_back({&delivery, is_result});
}

void AsyncCall::send_held(Emitter& emitter) {
  for (Held& held : held_) {
    try {
      const Emitter::ContextScope scope{emitter, inherited(event_context_)};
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

void AsyncCall::release_sent() {
  for (Held& sent : sent_) {
    sent.delivery->release(std::move(sent.error));
  }
  sent_.clear();
}

void AsyncCall::end() {
  if (event_ != nullptr) {
    stage_.queue.layout().destroy(std::exchange(event_, nullptr), 1);
    claim_.begin_next();
  }
  stage_.queue.end_claim(claim_);
  if (event_context_ && !returned_) {
    event_context_->lose(scheduler::Outcome::abandoned);
  }
  event_context_ = nullptr;
}

}  // namespace seda::detail
