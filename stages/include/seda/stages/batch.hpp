#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "seda/scheduler/claim.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda {

namespace detail {
template <class In, class Out, class Function>
class BatchHandler;
}

// The events that were waiting when a worker became free: at least one, and at most one run.
// They complete when the handler returns. If it throws, they fail.
template <class T>
class Batch {
 public:
  explicit Batch(const scheduler::Claim& claim)
      : claim_{claim}, events_{claim.events<T>(), static_cast<std::size_t>(claim.size())} {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() = default;

  [[nodiscard]] std::size_t size() const { return events_.size(); }
  T& operator[](std::size_t index) const {
    if constexpr (detail::Sized<T>) {
      claim_.look_ahead(static_cast<std::int64_t>(index));
    }
    return events_[index];
  }
  [[nodiscard]] auto begin() const { return events_.begin(); }
  [[nodiscard]] auto end() const { return events_.end(); }

  // Fails one event and leaves the others alone.
  void fail(std::size_t index, std::string reason) { reasons_.emplace(index, std::move(reason)); }

  // Keeps a later exception from failing the first `count` events.
  void commit(std::size_t count) { committed_ = std::max(committed_, count); }

 private:
  template <class In, class Out, class Function>
  friend class detail::BatchHandler;

  const scheduler::Claim& claim_;
  std::span<T> events_;
  std::map<std::size_t, std::string> reasons_;
  std::size_t committed_ = 0;
};

template <class Function>
struct Batched {
  Function function;
};

// Marks a handler that takes `Batch<T>&`, for work that is cheaper in bulk, such as a write.
template <class Function>
Batched<Function> batched(Function function) {
  return {std::move(function)};
}

}  // namespace seda
