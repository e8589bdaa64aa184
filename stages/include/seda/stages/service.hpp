#pragma once

#include <future>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "seda/stages/detail/input_channel.hpp"

namespace seda {

namespace detail {

// A request whose sender waits for a `Reply`.
template <class Reply>
class AwaitedRequest : public Request {
 public:
  using Request::Request;

  [[nodiscard]] bool is_awaited() const final { return true; }

  // For a request with no service: stores the reply to give if the request succeeds.
  template <class Value>
  void keep(Value&& value) {
    kept_.emplace(std::forward<Value>(value));
  }

 protected:
  using Stored = std::conditional_t<std::is_void_v<Reply>, bool, Reply>;

  // The reply for on_value() to pass on: `*value`, or else the stored one.
  Stored&& take(void* value) {
    return std::move(
        value != nullptr
            ? *static_cast<Stored*>(value)
            : kept_.value());  // NOLINT(bugprone-unchecked-optional-access): it throws.
  }

 private:
  std::optional<Stored> kept_;
};

template <class Reply>
class PromisedRequest final : public AwaitedRequest<Reply> {
 public:
  using AwaitedRequest<Reply>::AwaitedRequest;

  std::future<Reply> future() { return promise_.get_future(); }

 private:
  void on_value([[maybe_unused]] void* value) override {
    if constexpr (std::is_void_v<Reply>) {
      promise_.set_value();
    } else {
      promise_.set_value(this->take(value));
    }
  }

  void on_error(const std::exception_ptr& error) noexcept override {
    promise_.set_exception(error);
  }

  std::promise<Reply> promise_;
};

}  // namespace detail

// Sends requests into a graph, and brings back their replies. Thread-safe; copies share one
// service.
//
// Each request ends exactly once: with the first reply, with what a handler threw, or with a
// RequestError. An event that the input refuses is still the caller's.
template <class In, class Reply>
class Service {
 public:
  Service(std::shared_ptr<detail::InputChannel> channel, detail::ServiceId id)
      : channel_{std::move(channel)}, id_{id} {}

  // Waits for room, as `send` does, but only until the request is cancelled or its deadline passes.
  std::future<Reply> ask(In&& event, const Terms& terms = {}) const {
    return promise(std::move(event), terms, Duration::max());
  }
  std::future<Reply> ask(const In& event, const Terms& terms = {}) const {
    return promise(event, terms, Duration::max());
  }

  // A full queue rejects the request.
  std::future<Reply> try_ask(In&& event, const Terms& terms = {}) const {
    return promise(std::move(event), terms, {});
  }
  std::future<Reply> try_ask(const In& event, const Terms& terms = {}) const {
    return promise(event, terms, {});
  }

  // For other kinds of completion: makes a `Kind`, which is a detail::Request, and sends it.
  template <class Kind, class Event, class... Arguments>
  std::shared_ptr<Kind> start(Event&& event, const Terms& terms, Duration patience,
                              Arguments&&... arguments) const {
    auto request = std::make_shared<Kind>(terms, id_, std::forward<Arguments>(arguments)...);
    channel_->send<In>(std::forward<Event>(event), patience, request);
    return request;
  }

 private:
  template <class Event>
  std::future<Reply> promise(Event&& event, const Terms& terms, Duration patience) const {
    return start<detail::PromisedRequest<Reply>>(std::forward<Event>(event), terms, patience)
        ->future();
  }

  std::shared_ptr<detail::InputChannel> channel_;
  detail::ServiceId id_;
};

}  // namespace seda
