#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "seda/scheduler/os/yielding_lock.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/detail/request.hpp"
#include "seda/stages/send_status.hpp"

namespace seda::detail {

class PipelineContext;

// Lets the application's threads send into a graph. Thread-safe, and may outlive its pipeline.
//
// All senders share one emitter under one lock, which is what orders their events. An event is
// touched only once every reader has reserved room for it, so a refusal leaves it with the caller.
class InputChannel {
 public:
  template <class T, class U>
  SendStatus send(U&& event, Duration patience) {
    const auto bytes = static_cast<std::int64_t>(bytes_of<T>(event));
    return pass(bytes, patience, nullptr, [&] { port_->send<T>(std::forward<U>(event), bytes); });
  }

  // If the event is refused, the request fails. If the request is cancelled or its deadline passes,
  // the wait for room ends.
  template <class T, class U>
  SendStatus send(U&& event, Duration patience, const std::shared_ptr<Request>& request) {
    const scheduler::EventContextPtr event_context = pending_requests().open(request);
    const SendStatus status =
        pass(static_cast<std::int64_t>(bytes_of<T>(event)), patience, request.get(),
             [&] { port_->send_traced<T>(T(std::forward<U>(event)), event_context); });
    if (status != SendStatus::accepted) {
      request->fail(refusal(status));
    }
    return status;
  }

  // `on_close` is called once, after the last event has been published.
  void open(std::deque<Output>& outputs, std::function<void()> on_close);
  void close();

  // Marks an executor's channel, which stays open during a stop so that the pipeline's stages can
  // still post to it. To be called before the start.
  void serve_stages() { serves_stages_ = true; }
  [[nodiscard]] bool serves_stages() const { return serves_stages_; }

  // At a stop, limits such a channel to the threads of `pipeline`. send() does not enforce the
  // limit: the sender must ask refuses_this_thread().
  void refuse_outside_senders(const PipelineContext& pipeline) { allowed_pipeline_ = &pipeline; }
  [[nodiscard]] bool refuses_this_thread() const;

  PendingRequests& pending_requests() { return *pending_requests_; }

  // The queue of the first stage that reads the input. Throws std::logic_error before the start.
  std::shared_ptr<scheduler::Queue> reader();

 private:
  using Lock = std::unique_lock<scheduler::YieldingLock>;
  class Wait;

  template <class Put>
  SendStatus pass(std::int64_t bytes, Duration patience, const Request* request, Put put) {
    const scheduler::Amount cost{1, bytes};
    Lock lock{mutex_};
    if (!cost.fits_in(credit_)) [[unlikely]] {
      if (const SendStatus status = obtain_credit(lock, cost, patience, request);
          status != SendStatus::accepted) {
        return status;
      }
    }
    credit_ -= cost;
    try {
      put();
    } catch (...) {  // From the event's own copy or move.
      return_credit();
      throw;
    }
    return SendStatus::accepted;
  }

  SendStatus obtain_credit(Lock& lock, scheduler::Amount cost, Duration patience,
                           const Request* request);
  scheduler::Outbox* reserve(scheduler::Amount cost, Wait& wait);
  void return_credit(const scheduler::Outbox* last = nullptr);

  scheduler::YieldingLock mutex_;
  scheduler::Amount credit_;  // Room that every reader has reserved and no event has used yet.
  Port* port_ = nullptr;
  std::unique_ptr<Emitter> emitter_;
  scheduler::Stopwatch blocked_;
  std::function<void()> on_close_;
  bool closed_ = false;
  bool serves_stages_ = false;
  std::atomic<const PipelineContext*> allowed_pipeline_{nullptr};
  std::shared_ptr<scheduler::Queue> reader_;
  const std::shared_ptr<PendingRequests> pending_requests_ = std::make_shared<PendingRequests>();
};

}  // namespace seda::detail
