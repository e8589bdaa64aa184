#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "seda/stages/detail/event_context.hpp"

namespace seda {

// What became of some events, and of all that was made from them, on every branch.
enum class Fate : std::uint8_t {
  acknowledged,  // Each was handled, dropped by a queue, or handled by a reader of `failed`.
  abandoned,     // A stop abandoned at least one.
  failed,        // One failed, and no stage reads that `failed`. This outranks `abandoned`.
};

// Whether the promise of SourceEmit::resumable() covers a receipt's events.
enum class Resumable : std::uint8_t { as_the_source, no };

namespace detail {

// The state behind a Receipt: the worst fate of its events so far. Thread-safe.
class ReceiptContext : public EventContext {
 public:
  explicit ReceiptContext(Resumable resumable) : resumable_{resumable} {}

  [[nodiscard]] bool awaits_storage() const final { return true; }
  bool fail(const Fault& fault, const Emitter& emitter) noexcept final;
  void lose(scheduler::Outcome outcome) noexcept final;
  [[nodiscard]] bool is_redeliverable() const final { return state_.load() != State::once; }
  void set_redeliverable() final;
  bool begin_work() noexcept final;
  bool defer() noexcept final;

 protected:
  // For the destructor.
  [[nodiscard]] Fate fate() const { return fate_; }
  [[nodiscard]] std::string_view reason() const { return reason_; }

 private:
  // All the events that carry a receipt share its state. So the first stage to reach one of them
  // decides for every branch whether they are handled in this run (`begun`) or in the next
  // (`deferred`). The state stays `once` if the source will not send them again.
  enum class State : std::uint8_t { once, untouched, begun, deferred };

  State leave(State from, State to);  // Returns the state afterwards.
  void worsen(Fate fate, std::string reason);

  const Resumable resumable_;
  std::atomic<State> state_{State::once};
  std::mutex mutex_;
  Fate fate_ = Fate::acknowledged;
  std::string reason_;
};

template <class Function>
class CallbackReceipt final : public ReceiptContext {
 public:
  CallbackReceipt(Function on_end, Resumable resumable)
      : ReceiptContext{resumable}, on_end_{std::move(on_end)} {}
  CallbackReceipt(const CallbackReceipt&) = delete;
  CallbackReceipt& operator=(const CallbackReceipt&) = delete;
  ~CallbackReceipt() override { on_end_(fate(), reason()); }

 private:
  Function on_end_;
};

}  // namespace detail

// Tells a source what became of the events that were emitted with the receipt. Thread-safe; copies
// share one receipt.
class Receipt {
 public:
  Receipt() = default;

  // Calls `on_end(Fate, std::string_view reason)` once those events and every copy of the receipt
  // are gone. The call may be on any thread, so it must be quick and must not throw.
  template <class Function>
    requires std::is_invocable_v<Function&, Fate, std::string_view>
  explicit Receipt(Function on_end, Resumable resumable = Resumable::as_the_source)
      : event_context_{
            std::make_shared<detail::CallbackReceipt<Function>>(std::move(on_end), resumable)} {}

 private:
  template <class T>
  friend class Emit;
  template <class T>
  friend class SourceEmit;

  scheduler::EventContextPtr event_context_;
};

}  // namespace seda
