#pragma once

// Works out, at compile time, how a handler wants to be called.

#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "seda/stages/emit.hpp"

namespace seda::detail {

// Stands for an output type that the user has left to be deduced.
struct Deduced {};

// Stands for the result of a handler that cannot be called.
struct NotCallable {};

// What a coroutine returns. Its body runs only if that is awaited.
template <class T>
concept Awaitable = requires(T result) { result.await_ready(); };

template <class Function, class Result, class... Parameters>
concept HasParameters =
    std::is_same_v<Function, Result (*)(Parameters...)> ||
    std::is_same_v<Function, Result (*)(Parameters...) noexcept> ||
    requires { static_cast<Result (Function::*)(Parameters...) const>(&Function::operator()); } ||
    requires { static_cast<Result (Function::*)(Parameters...)>(&Function::operator()); };

template <class Function, class Result, class Event, class... Extras>
concept TakesAway = HasParameters<Function, Result, Event, Extras...> ||
                    HasParameters<Function, Result, Event&&, Extras...>;

// A call with an event followed by `Extras`.
template <class Function, class Event, class... Extras>
struct Call {
  // Whether the handler takes the event away. If not, it gets an lvalue, which the engine keeps.
  static consteval bool consumes() {
    if constexpr (std::is_invocable_v<Function&, Event&&, Extras...>) {
      using Returned = std::invoke_result_t<Function&, Event&&, Extras...>;
      if constexpr (TakesAway<Function, Returned, Event, Extras...> ||
                    TakesAway<Function, Returned, Event, const Extras&...>) {
        return true;
      } else {
        return !std::is_invocable_v<Function&, Event&, Extras...>;
      }
    } else {
      return false;
    }
  }

  // An rvalue does not bind to a reference through which the handler could change the event.
  static constexpr bool only_reads =
      !consumes() && std::is_invocable_v<Function&, Event&&, Extras...>;
  static constexpr bool takes_emit = (!std::is_same_v<Extras, std::stop_token> || ...);

  using Argument = std::conditional_t<consumes(), Event&&, Event&>;
  static constexpr bool valid = std::is_invocable_v<Function&, Argument, Extras...>;

  using ResultTrait = std::conditional_t<valid, std::invoke_result<Function&, Argument, Extras...>,
                                         std::type_identity<NotCallable>>;
  using Result = ResultTrait::type;

  // Passes `emit` and `stop` only if the handler takes them.
  template <class Emitting>
  static Result invoke(Function& function, Event& event, Emitting& emit,
                       const std::stop_token& stop) {
    return function(static_cast<Argument>(event), pick<Extras>(emit, stop)...);
  }

 private:
  template <class Extra, class Emitting>
  static decltype(auto) pick(Emitting& emit, const std::stop_token& stop) {
    if constexpr (std::is_same_v<Extra, std::stop_token>) {
      return std::stop_token{stop};
    } else {
      return (emit);  // NOLINT(readability-redundant-parentheses): they make it a reference.
    }
  }
};

// The first valid call. The later ones are not tested, since a test may compile a generic lambda's
// body with arguments that it was not written for.
template <class First, class... Rest>
consteval auto first_valid() {
  if constexpr (sizeof...(Rest) == 0 || First::valid) {
    return std::type_identity<First>{};
  } else {
    return first_valid<Rest...>();
  }
}

template <class Function, class In, class Out>
consteval auto choose_call() {
  using Plain = Call<Function, In>;
  using Stoppable = Call<Function, In, std::stop_token>;
  if constexpr (std::is_void_v<Out> || std::is_same_v<Out, Deduced>) {
    return first_valid<Plain, Stoppable>();
  } else {
    return first_valid<Plain, Call<Function, In, Emit<Out>&>,
                       Call<Function, In, Emit<Out>&, std::stop_token>, Stoppable>();
  }
}

// A handler may be passed as std::ref(handler).
template <class Function>
using Unwrapped = std::remove_reference_t<std::unwrap_reference_t<Function>>;

template <class Function, class In, class Out>
using CallOf = decltype(choose_call<Unwrapped<Function>, In, Out>())::type;

template <class T>
struct WithoutOptional : std::type_identity<T> {};

template <class T>
struct WithoutOptional<std::optional<T>> : std::type_identity<T> {};

template <class Function, class In, class Out>
using ResultOf = std::remove_cvref_t<typename CallOf<Function, In, Out>::Result>;

}  // namespace seda::detail
