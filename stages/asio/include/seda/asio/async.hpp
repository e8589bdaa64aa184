#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "seda/asio/coroutine.hpp"
#include "seda/stages/detail/handler_kind.hpp"

namespace seda {

// Sends events downstream from a coroutine, which is suspended until the next queue has the event.
template <class T>
class AsyncEmit {
 public:
  explicit AsyncEmit(detail::AsioCoroutine& coroutine) : coroutine_{coroutine} {}

  [[nodiscard]] boost::asio::awaitable<void> operator()(T event) {
    return send(std::size_t{0}, std::move(event));
  }

  // For a stage with named outputs: by name, or by index in the list of names.
  [[nodiscard]] boost::asio::awaitable<void> to(std::string output, T event) {
    return send(std::move(output), std::move(event));
  }
  [[nodiscard]] boost::asio::awaitable<void> to(std::size_t output, T event) {
    return send(output, std::move(event));
  }

 private:
  template <class Output>
  boost::asio::awaitable<void> send(Output output, T event) {
    return coroutine_.hand_over(
        [to = std::move(output), held = std::move(event)](detail::Emitter& emitter) mutable {
          emitter.port(to).template send_traced<T>(std::move(held), emitter.event_context());
        });
  }

  detail::AsioCoroutine& coroutine_;
};

template <class Function>
struct Async {
  Function function;
};

// Marks a handler that returns a `boost::asio::awaitable`. It takes the event, and then an
// `AsyncEmit<Out>&` if it wants one. A timeout, a stop or the end of the event's terms cancels the
// operation that it is waiting for.
template <class Function>
Async<Function> async(Function function) {
  return {std::move(function)};
}

namespace detail {

template <class Result>
struct Awaited {
  static_assert(std::is_same_v<Result, NotCallable>,
                "seda: an async handler returns a boost::asio::awaitable");
  using type = NotCallable;
};

template <class T>
struct Awaited<boost::asio::awaitable<T>> : std::type_identity<T> {};

template <class Function, class In, class Out>
consteval auto choose_async_call() {
  if constexpr (std::is_void_v<Out> || std::is_same_v<Out, Deduced>) {
    return first_valid<Call<Function, In>>();
  } else {
    return first_valid<Call<Function, In>, Call<Function, In, AsyncEmit<Out>&>>();
  }
}

template <class Function, class In, class Out>
using AsyncCallOf = decltype(choose_async_call<Unwrapped<Function>, In, Out>())::type;

template <class In, class Out, class Function>
class TypedCoroutine final : public AsioCoroutine, Delivery {
  using Call = AsyncCallOf<Function, In, Out>;
  using Result = Awaited<typename Call::Result>::type;
  using Kept = std::conditional_t<std::is_void_v<Out>, bool, Out>;

 public:
  TypedCoroutine(boost::asio::io_context& context, Listener& listener, Function& function)
      : AsioCoroutine{context, listener}, function_{function} {}

 private:
  boost::asio::awaitable<void> call(void* event) override {
    result_.reset();
    AsyncEmit<Kept> emit{*this};
    auto pending = Call::invoke(function_, *static_cast<In*>(event), emit, no_stop_);
    if constexpr (std::is_void_v<Result>) {
      co_await std::move(pending);
    } else if constexpr (std::is_same_v<Result, Out> ||
                         std::is_same_v<Result, typename WithoutOptional<Result>::type>) {
      result_.emplace(co_await std::move(pending));
    } else if (Result result = co_await std::move(pending)) {
      result_.emplace(std::move(*result));
    }
  }

  Delivery* result() override { return result_ ? this : nullptr; }

  void send(Emitter& emitter) override {
    if (result_) {
      emitter.port(0).send_traced<Kept>(std::move(*result_), emitter.event_context());
    }
  }

  void release(std::exception_ptr /*error*/) override { result_.reset(); }

  Function& function_;
  const std::stop_token no_stop_;
  std::optional<Kept> result_;
};

// A base class, so that the loops outlive the handler, which may keep sockets that belong to them.
struct LoopKeeper {
  std::vector<std::shared_ptr<IoLoop>> loops;
};

template <class In, class Out, class Function>
class AsyncHandler final : LoopKeeper, public FunctionHandler<Out, Function> {
  using Base = FunctionHandler<Out, Function>;
  using Call = AsyncCallOf<Function, In, Out>;
  static constexpr bool is_plain_copy = Call::consumes() && std::is_trivially_copyable_v<In>;

 public:
  static constexpr HandlerTraits known_traits{.keeps_events = Call::only_reads || is_plain_copy,
                                              .events_survive = !Call::consumes() || is_plain_copy,
                                              .has_flush = Base::Flush::valid,
                                              .has_conclude = Base::concludes,
                                              .async = true};

  template <class Make>
  explicit AsyncHandler(Make make) : Base{known_traits, [&] { return make().function; }} {}

  std::shared_ptr<IoLoop> make_loop() override {
    return loops.emplace_back(std::make_shared<AsioLoop>([this](auto& context, Listener& listener) {
      return std::make_unique<TypedCoroutine<In, Out, Function>>(context, listener,
                                                                 this->function());
    }));
  }
};

template <class In, class Function>
struct HandlerKind<In, Async<Function>> {
  template <class Out>
  using Result = Awaited<typename AsyncCallOf<Function, In, Out>::Result>::type;

  template <class Out>
  using Type = AsyncHandler<In, Out, Function>;
};

template <class In, class Function>
struct HandlerKind<In, Async<Batched<Function>>> {
  static_assert(
      !std::is_same_v<In, In>,
      "seda: an async handler takes one event; let a batched stage before it emit vectors");
};

template <class In, class Function>
struct HandlerKind<In, Batched<Async<Function>>> : HandlerKind<In, Async<Batched<Function>>> {};

}  // namespace detail

}  // namespace seda
