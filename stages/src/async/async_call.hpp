#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "policy/failure_policy.hpp"
#include "seda/scheduler/os/wakeup.hpp"
#include "seda/stages/detail/io_loop.hpp"

namespace seda::detail {

class AsyncCall;

// Carries messages from the I/O threads to the dispatcher. Thread-safe.
class Mailbox {
 public:
  struct Message {
    AsyncCall* call;
    Delivery* delivery;
    bool ended;
  };

  void post(Message message);

  // Replaces the contents of `messages` with all that have been posted.
  void collect(std::vector<Message>& messages);

  scheduler::Wakeup& wakeup() { return wakeup_; }

 private:
  scheduler::Wakeup wakeup_;
  std::mutex mutex_;
  std::vector<Message> messages_;
};

// Takes one event of an async stage through the handler, and is then reused for another. Only the
// dispatcher's thread calls the public functions.
class AsyncCall final : Listener {
 public:
  AsyncCall(StageContext& stage, Mailbox& mailbox, IoLoop& loop, std::size_t loop_number,
            const scheduler::Stopwatch& blocked);
  AsyncCall(const AsyncCall&) = delete;
  AsyncCall& operator=(const AsyncCall&) = delete;
  ~AsyncCall();

  [[nodiscard]] std::size_t loop() const { return loop_number_; }

  bool claim() { return failure_policy_.claim(1) > 0; }
  [[nodiscard]] std::int64_t sequence() const { return claim_.sequence(); }

  // Starts the coroutine. False if the event has ended without a call of the handler.
  bool start(Emitter& emitter);

  // To be called when the coroutine has ended. False if it failed, and so has no result.
  bool handle_return(Emitter& emitter, bool event_survives);
  [[nodiscard]] bool has_returned() const { return returned_; }
  [[nodiscard]] bool is_postponed() const { return !failure_policy_.postponed().empty(); }

  // The coroutine's output waits here until it may be sent. After send_held(), the emitter must be
  // flushed before release_sent().
  void hold(Delivery& delivery, bool is_result);
  void send_held(Emitter& emitter);
  void release_sent();

  // Destroys the event and ends the claim, once the call has returned and its output is flushed.
  void end();

 private:
  struct Canceller {
    Coroutine* coroutine;
    void operator()() const { coroutine->cancel(); }
  };

  struct Held {
    Delivery* delivery;
    bool is_result;
    std::exception_ptr error{};
  };

  void on_emit(Delivery& delivery) override { mailbox_.post({this, &delivery, false}); }
  void on_end(Delivery* result, HandlerError error) override;
  [[nodiscard]] const scheduler::RunningClock& clock() const override { return stage_.clock; }
  void fail(Emitter& emitter, void* event, HandlerError error);

  StageContext& stage_;
  Mailbox& mailbox_;
  const std::size_t loop_number_;
  scheduler::Claim claim_;
  FailurePolicy failure_policy_;
  const std::unique_ptr<Coroutine> coroutine_;
  void* event_ = nullptr;  // Null between events.
  scheduler::EventContextPtr event_context_;
  std::optional<std::stop_callback<Canceller>> on_stop_;
  std::optional<std::stop_callback<Canceller>> on_lapse_;
  std::vector<Held> held_;
  std::vector<Held> sent_;
  HandlerError error_;  // Written by the I/O thread, before it posts the end.
  bool has_emitted_ = false;
  bool returned_ = false;
};

}  // namespace seda::detail
