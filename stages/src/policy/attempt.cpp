#include "seda/stages/detail/attempt.hpp"

namespace seda::detail {

Attempt::Emitting::Emitting(Attempt& attempt)
    : attempt_{attempt}, step_{attempt.step_.load(std::memory_order_relaxed)} {
  if ((step_ & inside) != 0) {
    allowed_ = attempt_.advance(step_ | emitting);
    if (allowed_) {
      attempt_.emitted_ = attempt_.current();
    }
  }
}

Attempt::Attempt(std::stop_token stop) : stop_{std::move(stop)} { renew_token(); }

void Attempt::renew_token() {
  token_ = source_.get_token();
  forwarder_.emplace(stop_, StopForwarder{source_});
}

bool Attempt::is_running() {
  const std::scoped_lock lock{mutex_};
  return state_ == State::running;
}

void Attempt::set(State state) {
  const std::scoped_lock lock{mutex_};
  state_ = state;
  changed_.notify_one();
}

Attempt::End Attempt::conclude() {
  if (advance(step_.load() & ~phase)) {
    return End::in_time;
  }
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return state_ != State::seized; });
  const End end = state_ == State::expired ? End::late : End::taken_over;
  state_ = State::running;
  contested_ = !scheduler::fences_available();
  source_ = {};
  lock.unlock();
  renew_token();
  return end;
}

std::optional<std::stop_source> Attempt::expire(Number number) {
  const auto is_inside = [&] { return (position() & ~emitting) == (number | inside); };
  const std::scoped_lock lock{mutex_};
  if (state_ != State::running || !is_inside()) {
    return std::nullopt;
  }
  const bool was_contested = contested_.exchange(true);
  scheduler::heavy_fence();  // Pairs with advance().
  if (!is_inside()) {
    contested_ = was_contested;
    return std::nullopt;
  }
  state_ = State::expired;
  return source_;
}

bool Attempt::seize() {
  const std::scoped_lock lock{mutex_};
  if (state_ != State::expired || (step_.load() & phase) != inside) {
    return false;
  }
  state_ = State::seized;
  return true;
}

}  // namespace seda::detail
