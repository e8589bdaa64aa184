#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "seda/scheduler/yielding_lock.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/send_status.hpp"

namespace seda::detail {

// Lets the host's threads send into a graph. Thread-safe, and may outlive its pipeline.
//
// All senders share one emitter under one lock, which is what orders their events. An event is
// touched only once every reader has reserved room for it, so a refusal leaves it with the caller.
class Door {
 public:
  template <class T, class U>
  SendStatus send(U&& event, Duration patience) {
    const scheduler::Amount cost{1, static_cast<std::int64_t>(bytes_of<T>(event))};
    Lock lock{mutex_};
    if (!cost.fits_in(credit_)) [[unlikely]] {
      if (const SendStatus status = obtain_credit(lock, cost, patience);
          status != SendStatus::accepted) {
        return status;
      }
    }
    credit_ -= cost;
    try {
      port_->send<T>(std::forward<U>(event), cost.bytes);
    } catch (...) {  // From the event's own copy or move.
      return_credit();
      throw;
    }
    return SendStatus::accepted;
  }

  // `on_close` is called once, after the last event has been published.
  void open(std::deque<Output>& outputs, std::function<void()> on_close);
  void close();

 private:
  using Lock = std::unique_lock<scheduler::YieldingLock>;
  class Wait;

  SendStatus obtain_credit(Lock& lock, scheduler::Amount cost, Duration patience);
  scheduler::Outbox* reserve(scheduler::Amount cost, Wait& wait);
  void return_credit(const scheduler::Outbox* last = nullptr);

  scheduler::YieldingLock mutex_;
  scheduler::Amount credit_;  // Room that every reader has reserved and no event has used yet.
  Port* port_ = nullptr;
  std::unique_ptr<Emitter> emitter_;
  scheduler::Stopwatch blocked_;
  std::function<void()> on_close_;
  bool closed_ = false;
};

}  // namespace seda::detail
