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
  // With `guarded`, each event asks the lane's attempt whether it may still leave.
  // Inlined, since a call would force the writer out of the registers.
  [[gnu::always_inline]] explicit Emit(detail::Lane& lane, bool guarded = false)
      : lane_{lane}, first_{&lane.emitter().port(0)} {
    if (scheduler::Outbox* only = first_->only();
        only != nullptr && !guarded && !lane.emitter().trail()) {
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
    lane_.referee().issue(receipt.trail_);
    send_with_care(lane_, *first_, std::move(event), &receipt.trail_);
    if (writer_) {
      writer_ = detail::WriterOf<T>{*first_->only()};
    }
  }

  // That of the event in hand, for a handler that keeps the event and emits for it later.
  [[nodiscard]] Receipt receipt() {
    Receipt held;
    if (const detail::Attempt::Emitting emitting{lane_.attempt()}; emitting.allowed()) {
      held.trail_ = detail::inherited(lane_.emitter().trail());
    }
    return held;
  }

  // For a stage with named outputs: by name, or by place in the list of names.
  void to(std::string_view output, T event) {
    send_to(lane_.emitter().port(output), std::move(event));
  }
  void to(std::size_t output, T event) { send_to(lane_.emitter().port(output), std::move(event)); }

  // For an event that is made from one event of a batch alone, such as the reply to a request.
  template <class In>
  void from(const Batch<In>& batch, std::size_t index, T event) {
    const scheduler::TrailPtr* trail = batch.state_.slots[index].trail;
    const scheduler::TrailPtr none;
    if (writer_) {
      send(std::move(event));
    } else {
      send_with_care(lane_, *first_, std::move(event), trail != nullptr ? trail : &none);
    }
  }

  // Adds a line to the pipeline's log, under the stage's name and at a limited rate. Thread-safe.
  void log(std::string_view message) { lane_.log(message); }

  // The stage's limit on one attempt, or `no_timeout`.
  [[nodiscard]] Duration timeout() const { return lane_.referee().timeout(); }

 protected:
  detail::Lane& lane() { return lane_; }

 private:
  template <class U>
  void send(U&& event) {
    if (writer_) [[likely]] {
      const auto bytes = static_cast<std::int64_t>(detail::bytes_of<T>(event));
      writer_.put(std::forward<U>(event), bytes);
    } else {
      send_with_care(lane_, *first_, std::forward<U>(event));
    }
  }

  // Kept out of line, and away from `this`, so that the writer can live in registers.
  [[gnu::noinline]] static void send_with_care(detail::Lane& lane, detail::Port& port, T event,
                                               const scheduler::TrailPtr* trail = nullptr) {
    if (const detail::Attempt::Emitting emitting{lane.attempt()}; emitting.allowed()) {
      port.send_traced<T>(std::move(event),
                          detail::inherited(trail != nullptr ? *trail : lane.emitter().trail()));
    }
  }

  void send_to(detail::Port& port, T&& event) {
    if (&port == first_) {
      send(std::move(event));
    } else {
      send_with_care(lane_, port, std::move(event));
    }
  }

  detail::Lane& lane_;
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
    detail::Lane& own = this->lane();
    own.referee().issue(receipt.trail_);
    const detail::Emitter::InHand in_hand{own.emitter(), receipt.trail_};
    own.fail(&event, detail::Mishap{.reason = std::move(reason)});
  }

  // Says that no more events will come, so that the later stages drain while the source goes on to
  // wait for its receipts.
  void close() {
    this->lane().emitter().flush();
    this->lane().referee().close();
  }

  // The next five are thread-safe.

  // Counts input that was passed over on purpose, such as blank lines.
  void skip(std::uint64_t count = 1) { this->lane().referee().skip(count); }

  // Says that input was lost or could not be read. The run goes on, but is no success.
  void error(std::string_view text) { this->lane().referee().error(text); }

  // Says where a stop has ended a source that had more to read. The run is then no success.
  void unread(std::string_view text) { this->lane().referee().unread(text); }

  // Promises that each event with a receipt comes again in the next run, unless it is acknowledged.
  // A stop then leaves such events to that run.
  void resumable() { this->lane().referee().resumable(); }

  // Fires when a stop has run out of time, so that the receipts that are still out may never come.
  // A resumable source then has 200 ms to save its place and return.
  [[nodiscard]] std::stop_token time_up() { return this->lane().referee().time_up(); }

  [[nodiscard]] bool failures_are_read() { return this->lane().emitter().failed().has_readers(); }

  // How many events wait for a worker in the later stages. Thread-safe.
  [[nodiscard]] std::size_t backlog() { return this->lane().referee().backlog(); }
};

}  // namespace seda
