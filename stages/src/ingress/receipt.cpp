#include "seda/stages/receipt.hpp"

#include "seda/stages/detail/emitter.hpp"

namespace seda::detail {

bool ReceiptContext::fail(const Fault& fault, const Emitter& emitter) noexcept {
  if (fault.cause == Cause::stopped) {
    worsen(Fate::abandoned, fault.stage + ": " + fault.reason);
  } else if (!emitter.failed().has_readers()) {
    worsen(Fate::failed, fault.stage + ": " + fault.reason);
  }
  return false;
}

void ReceiptContext::lose(scheduler::Outcome outcome) noexcept {
  if (outcome != scheduler::Outcome::dropped) {
    worsen(Fate::abandoned, "abandoned at the stop");
  }
}

void ReceiptContext::set_redeliverable() {
  if (resumable_ != Resumable::no) {
    leave(State::once, State::untouched);
  }
}

bool ReceiptContext::begin_work() noexcept {
  return leave(State::untouched, State::begun) != State::deferred;
}

bool ReceiptContext::defer() noexcept {
  return leave(State::untouched, State::deferred) == State::deferred;
}

ReceiptContext::State ReceiptContext::leave(State from, State to) {
  State state = state_.load();
  return state == from && state_.compare_exchange_strong(state, to) ? to : state;
}

void ReceiptContext::worsen(Fate fate, std::string reason) {
  const std::scoped_lock lock{mutex_};
  if (fate > fate_) {
    fate_ = fate;
    reason_ = std::move(reason);
  }
}

}  // namespace seda::detail
