#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "seda/stages/batch.hpp"
#include "seda/stages/detail/worker_context.hpp"
#include "seda/stages/receipt.hpp"

namespace seda {

// Sends events downstream. It waits while a queue with `when_full: block` is full.
// Use it only on the thread, and during the call, that it was given to.
template <class T>
class Emit {
 public:
  // With `guarded`, events are discarded once the context's attempt has expired. Inlined, since a
  // call would force the writer out of the registers.
  [[gnu::always_inline]] explicit Emit(detail::WorkerContext& context, bool guarded = false)
      : context_{context}, first_{&context.emitter().port(0)} {
    if (scheduler::Outbox* only = first_->only();
        only != nullptr && !guarded && !context.emitter().event_context()) {
      writer_ = detail::WriterOf<T>{*only};
    }
  }
  Emit(const Emit&) = delete;
  Emit& operator=(const Emit&) = delete;
  ~Emit() = default;

  void operator()(T&& event) { send(std::move(event)); }
  void operator()(const T& event) { send(event); }

  // The receipt hears what becomes of the event.
  void operator()(T event, const Receipt& receipt) {
    context_.failure_sink().issue(receipt.event_context_);
    send_slow_path(context_, *first_, std::move(event), &receipt.event_context_);
    if (writer_) {
      writer_ = detail::WriterOf<T>{*first_->only()};
    }
  }

  // The receipt of the event being handled, for a handler that keeps the event and emits for it
  // later.
  [[nodiscard]] Receipt receipt() {
    Receipt held;
    if (const detail::Attempt::Emitting emitting{context_.attempt()}; emitting.allowed()) {
      held.event_context_ = detail::inherited(context_.emitter().event_context());
    }
    return held;
  }

  // For a stage with named outputs: by name, or by index in the list of names.
  void to(std::string_view output, T event) {
    send_to(context_.emitter().port(output), std::move(event));
  }
  void to(std::size_t output, T event) {
    send_to(context_.emitter().port(output), std::move(event));
  }

  // For an event that is made from one event of a batch alone, such as the reply to a request.
  template <class In>
  void from(const Batch<In>& batch, std::size_t index, T event) {
    const scheduler::EventContextPtr* event_context = batch.state_.slots[index].event_context;
    const scheduler::EventContextPtr none;
    if (writer_) {
      send(std::move(event));
    } else {
      send_slow_path(context_, *first_, std::move(event),
                     event_context != nullptr ? event_context : &none);
    }
  }

  // Adds a line to the pipeline's log, under the stage's name and at a limited rate. Thread-safe.
  void log(std::string_view message) { context_.log(message); }

  // The stage's limit on one attempt, or `no_timeout`.
  [[nodiscard]] Duration timeout() const { return context_.failure_sink().timeout(); }

 protected:
  detail::WorkerContext& context() { return context_; }

 private:
  template <class U>
  void send(U&& event) {
    if (writer_) [[likely]] {
      const auto bytes = static_cast<std::int64_t>(detail::bytes_of<T>(event));
      writer_.put(std::forward<U>(event), bytes);
    } else {
      send_slow_path(context_, *first_, std::forward<U>(event));
    }
  }

  // Kept out of line, and away from `this`, so that the writer can live in registers.
  [[gnu::noinline]] static void send_slow_path(
      detail::WorkerContext& context, detail::Port& port, T event,
      const scheduler::EventContextPtr* event_context = nullptr) {
    if (const detail::Attempt::Emitting emitting{context.attempt()}; emitting.allowed()) {
      port.send_traced<T>(
          std::move(event),
          detail::inherited(event_context != nullptr ? *event_context
                                                     : context.emitter().event_context()));
    }
  }

  void send_to(detail::Port& port, T&& event) {
    if (&port == first_) {
      send(std::move(event));
    } else {
      send_slow_path(context_, port, std::move(event));
    }
  }

  detail::WorkerContext& context_;
  detail::Port* first_;
  detail::WriterOf<T> writer_;  // For the first output, if it has exactly one reader.
};

// What a source emits through.
template <class T>
class SourceEmit : public Emit<T> {
 public:
  using Emit<T>::Emit;

  // Sends an event to the source's `failed` output instead. The source goes on.
  void fail(T event, std::string reason, const Receipt& receipt = {}) {
    detail::WorkerContext& own = this->context();
    own.failure_sink().issue(receipt.event_context_);
    const detail::Emitter::ContextScope scope{own.emitter(), receipt.event_context_};
    own.fail(&event, detail::HandlerError{.reason = std::move(reason)});
  }

  // Says that no more events will come, so that the later stages drain while the source goes on to
  // wait for its receipts.
  void close() {
    this->context().emitter().flush();
    this->context().failure_sink().close();
  }

  // The next five are thread-safe.

  // Counts input that was passed over on purpose, such as blank lines.
  void skip(std::uint64_t count = 1) { this->context().failure_sink().skip(count); }

  // Says that input was lost or could not be read. The run goes on, but is no success.
  void error(std::string_view text) { this->context().failure_sink().error(text); }

  // Records where a stop has ended a source that had more to read. The run is then no success.
  void unread(std::string_view text) { this->context().failure_sink().unread(text); }

  // Promises that each event with a receipt comes again in the next run, unless it is acknowledged.
  // A stop then leaves such events to that run.
  void resumable() { this->context().failure_sink().resumable(); }

  // Fires when a stop has run out of time, so that the receipts that are still out may never come.
  // A resumable source then has 200 ms to save its place and return.
  [[nodiscard]] std::stop_token time_up() { return this->context().failure_sink().time_up(); }

  [[nodiscard]] bool failures_are_read() {
    return this->context().emitter().failed().has_readers();
  }

  // How many events wait for a worker in the later stages. Thread-safe.
  [[nodiscard]] std::size_t backlog() { return this->context().failure_sink().backlog(); }
};

}  // namespace seda
