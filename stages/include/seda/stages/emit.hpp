#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "seda/stages/detail/lane.hpp"

namespace seda {

// Sends events downstream. It waits while a queue with `when_full: block` is full.
// Use it only on the thread, and during the call, that it was given to.
template <class T>
class Emit {
 public:
  explicit Emit(detail::Lane& lane) : lane_{lane}, only_{lane.emitter().port(0).only()} {}
  Emit(const Emit&) = delete;
  Emit& operator=(const Emit&) = delete;
  ~Emit() = default;

  void operator()(T&& event) { send(std::move(event)); }
  void operator()(const T& event) { send(event); }

  // For a stage with named outputs: by name, or by place in the list of names.
  void to(std::string_view output, T event) {
    lane_.emitter().port(output).template send<T>(std::move(event));
  }
  void to(std::size_t output, T event) {
    lane_.emitter().port(output).template send<T>(std::move(event));
  }

 protected:
  detail::Lane& lane() { return lane_; }

 private:
  template <class U>
  void send(U&& event) {
    if (only_ != nullptr) [[likely]] {
      const auto bytes = static_cast<std::int64_t>(detail::bytes_of<T>(event));
      only_->put<T, detail::Sized<T>>(std::forward<U>(event), bytes);
    } else {
      lane_.emitter().port(0).template send<T>(std::forward<U>(event));
    }
  }

  detail::Lane& lane_;
  scheduler::Outbox* only_;
};

// What a source emits through.
template <class T>
class SourceEmit : public Emit<T> {
 public:
  using Emit<T>::Emit;

  // Sends an event to the source's `failed` output instead. The source goes on.
  void fail(T event, std::string reason) { this->lane().fail_unclaimed(&event, std::move(reason)); }
};

}  // namespace seda
