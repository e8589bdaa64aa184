#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "seda/scheduler/queue/claim.hpp"
#include "seda/stages/detail/attempt.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/options.hpp"

namespace seda::detail {

class WorkerContext;

// How an event went wrong in a handler.
struct HandlerError {
  std::exception_ptr error{};
  std::string reason{};  // If nothing was thrown.
  bool timed_out = false;
  bool begun = true;      // False if the event lapsed or was deferred before the handler got it.
  bool deferred = false;  // The event was not begun, and is left to the next run.
  bool alone = false;     // The rest of the event's batch has not failed with it.
};

// Decides what becomes of the events that a stage's code cannot handle. Thread-safe.
class FailureSink {
 public:
  // Ends the claim's current event, or a source's event, which is in no claim. `event` may be moved
  // from, and is null if the handler has consumed it.
  virtual void fail(WorkerContext& context, void* event, HandlerError error) noexcept = 0;
  virtual void log(std::string_view message) = 0;
  [[nodiscard]] virtual Duration timeout() const { return no_timeout; }

  // Called before the handler gets an event that has a context. If the handler must not get the
  // event, returns the error to end it with.
  virtual std::optional<HandlerError> screen(EventContext& /*event_context*/) {
    return std::nullopt;
  }

  // For a source. See SourceEmit.
  virtual void issue(const scheduler::EventContextPtr& /*receipt*/) {}
  virtual void close() {}
  virtual void skip(std::uint64_t /*count*/) {}
  virtual void error(std::string_view /*text*/) {}
  virtual void unread(std::string_view /*text*/) {}
  virtual void resumable() {}
  virtual std::stop_token time_up() { return {}; }
  virtual std::size_t backlog() { return 0; }

 protected:
  FailureSink() = default;
  FailureSink(const FailureSink&) = default;
  FailureSink& operator=(const FailureSink&) = default;
  ~FailureSink() = default;
};

// What one thread needs in order to run a stage's code. One thread at a time uses it.
class WorkerContext {
 public:
  WorkerContext(FailureSink& failure_sink, std::deque<Output>& outputs,
                scheduler::Stopwatch& blocked, std::stop_token stop)
      : claim_{&blocked, [this] { return emitter_.empty(); }},
        attempt_{stop},
        emitter_{outputs, blocked},
        stop_{std::move(stop)},
        failure_sink_{failure_sink},
        blocked_{blocked} {}

  scheduler::Claim& claim() { return claim_; }
  FailureSink& failure_sink() { return failure_sink_; }
  Attempt& attempt() { return attempt_; }
  Emitter& emitter() { return emitter_; }
  scheduler::Stopwatch& blocked() { return blocked_; }
  [[nodiscard]] const std::stop_token& stop_token() const { return stop_; }
  void log(std::string_view message) { failure_sink_.log(message); }

  // The token for a call of the handler. override_token() replaces it until called with null.
  [[nodiscard]] const std::stop_token& event_token(bool guarded) const {
    if (token_override_ != nullptr) {
      return *token_override_;
    }
    return guarded ? attempt_.token() : stop_;
  }
  void override_token(const std::stop_token* token) { token_override_ = token; }

  // See FailureSink::fail.
  void fail(void* event, const std::exception_ptr& error) noexcept;
  void fail(void* event, HandlerError error) noexcept {
    failure_sink_.fail(*this, event, std::move(error));
  }

  // As fail(), for an attempt that has thrown or expired. False if an heir has ended the whole run.
  [[gnu::cold]] bool fail_attempt(void* event, const std::exception_ptr& error) noexcept;

 private:
  scheduler::Claim claim_;
  Attempt attempt_;
  Emitter emitter_;
  std::stop_token stop_;
  const std::stop_token* token_override_ = nullptr;
  FailureSink& failure_sink_;
  scheduler::Stopwatch& blocked_;
};

}  // namespace seda::detail
