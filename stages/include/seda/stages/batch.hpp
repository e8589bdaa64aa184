#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "seda/stages/detail/worker_context.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda {

namespace detail {

// A batch without its type.
struct BatchState {
  std::span<const scheduler::Slot> slots;
  WorkerContext* context = nullptr;
  bool awaits_storage = false;
  // Why each event that was given to Batch::fail has failed, by index.
  std::map<std::size_t, std::string> reasons{};
  std::size_t committed = 0;
};

}  // namespace detail

// The events that a handler of batches gets in one call: at least one. They complete when the
// handler returns, and fail if it throws.
template <class T>
class Batch {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = T*;
    using reference = T&;

    Iterator() = default;
    explicit Iterator(const scheduler::Slot* slot) : slot_{slot} {}

    T& operator*() const { return *operator->(); }
    T* operator->() const { return static_cast<T*>(slot_->event); }
    Iterator& operator++() { return *this = Iterator{slot_ + 1}; }
    Iterator operator++(int) { return Iterator{slot_++}; }
    friend bool operator==(Iterator, Iterator) = default;

   private:
    const scheduler::Slot* slot_ = nullptr;
  };

  explicit Batch(detail::BatchState& state) : state_{state} {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() = default;

  [[nodiscard]] std::size_t size() const { return state_.slots.size(); }
  T& operator[](std::size_t index) const {
    if constexpr (constexpr std::size_t ahead = 3; detail::Sized<T>) {
      if (index + ahead < size()) {
        scheduler::prefetch(state_.slots[index + ahead].before);
      }
    }
    return *static_cast<T*>(state_.slots[index].event);
  }
  [[nodiscard]] Iterator begin() const { return Iterator{state_.slots.data()}; }
  [[nodiscard]] Iterator end() const { return Iterator{state_.slots.data() + size()}; }

  // Whether any of the events has a receipt. If so, the handler's work must be safe from a crash by
  // the time that it returns.
  [[nodiscard]] bool awaits_storage() const { return state_.awaits_storage; }

  [[nodiscard]] bool has_timeout() const {
    return state_.context->failure_sink().timeout() != no_timeout;
  }

  // As Emit::log.
  void log(std::string_view message) { state_.context->log(message); }

  // Fails one event and leaves the others alone.
  void fail(std::size_t index, std::string reason) {
    state_.reasons.emplace(index, std::move(reason));
  }

  // Keeps a later exception from failing the first `count` events.
  void commit(std::size_t count) { state_.committed = std::max(state_.committed, count); }

 private:
  template <class Out>
  friend class Emit;
  friend class WaitingDownstream;

  detail::BatchState& state_;
};

// Says, for as long as it lives, that a handler waits for a destination that pushes back. That time
// counts as a wait for a full queue does: the stage is `backpressured` and not `stuck`, and its
// timeout stands still. Keep only one at a time, and emit nothing meanwhile.
class WaitingDownstream {
 public:
  template <class T>
  explicit WaitingDownstream(Batch<T>& batch) : lap_{batch.state_.context->blocked()} {}

 private:
  scheduler::Stopwatch::Lap lap_;
};

template <class Function>
struct Batched {
  Function function;
};

// Marks a handler that takes `Batch<T>&`, for work that is cheaper in bulk. See
// StageOptions::batch.
template <class Function>
Batched<Function> batched(Function function) {
  return {std::move(function)};
}

}  // namespace seda
