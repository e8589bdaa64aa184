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

// Carries news from the I/O threads to the dispatcher. Thread-safe.
class Mailbox {
 public:
  struct News {
    AsyncCall* call;
    Delivery* delivery;
    bool ended;
  };

  void post(News news);

  // Replaces what `news` held.
  void collect(std::vector<News>& news);

  scheduler::Wakeup& wakeup() { return wakeup_; }

 private:
  scheduler::Wakeup wakeup_;
  std::mutex mutex_;
  std::vector<News> news_;
};

// One event of an async stage on its way through the handler, and then the next. Only the
// dispatcher calls these functions.
class AsyncCall final : Listener {
 public:
  AsyncCall(StageContext& place, Mailbox& mailbox, IoLoop& loop, std::size_t loop_number,
            const scheduler::Stopwatch& blocked);
  AsyncCall(const AsyncCall&) = delete;
  AsyncCall& operator=(const AsyncCall&) = delete;
  ~AsyncCall();

  [[nodiscard]] std::size_t loop() const { return loop_number_; }

  bool claim() { return failure_policy_.claim(1) > 0; }
  [[nodiscard]] std::int64_t sequence() const { return claim_.sequence(); }

  // False if the event has ended without a call of the handler.
  bool take_off(Emitter& emitter);

  // When its coroutine has ended. False if it failed, and so has no result.
  bool land(Emitter& emitter, bool event_survives);
  [[nodiscard]] bool landed() const { return landed_; }
  [[nodiscard]] bool comes_again() const { return !failure_policy_.postponed().empty(); }

  // What it has made waits here for its turn. Once that is sent, it must be flushed, then released.
  void hold(Delivery& delivery, bool is_result);
  void send_held(Emitter& emitter);
  void release_sent();

  // After it has landed, and its output has been flushed.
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
  [[nodiscard]] const scheduler::RunningClock& clock() const override { return place_.clock; }
  void fail(Emitter& emitter, void* event, HandlerError error);

  StageContext& place_;
  Mailbox& mailbox_;
  const std::size_t loop_number_;
  scheduler::Claim claim_;
  FailurePolicy failure_policy_;
  const std::unique_ptr<Coroutine> coroutine_;
  void* event_ = nullptr;  // Null while it has none.
  scheduler::EventContextPtr event_context_;
  std::optional<std::stop_callback<Canceller>> on_stop_;
  std::optional<std::stop_callback<Canceller>> on_lapse_;
  std::vector<Held> held_;
  std::vector<Held> sent_;
  HandlerError error_;  // Written by the I/O thread, before it posts the end.
  bool has_emitted_ = false;
  bool landed_ = false;
};

}  // namespace seda::detail
