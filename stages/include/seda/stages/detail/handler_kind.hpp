#pragma once

// Chooses the Handler class for the function that a user has passed.

#include <memory>
#include <type_traits>
#include <utility>

#include "seda/stages/detail/typed_handlers.hpp"
#include "seda/stages/per_worker.hpp"

namespace seda::detail {

// `Result<Out>` is what a call returns, or NotCallable. `Type<Out>` is the Handler class, whose
// constructor takes a callable that returns the user's function.
template <class In, class Function>
struct HandlerKind {
  template <class Out>
  using Result = ResultOf<Function, In, Out>;

  template <class Out>
  using Type = EventHandler<In, Out, Function>;
};

template <class In, class Function>
struct HandlerKind<In, Batched<Function>> {
  template <class Out>
  using Result = ResultOf<Function, Batch<In>, Out>;

  template <class Out>
  using Type = BatchHandler<In, Out, Function>;
};

template <class In, class Factory>
struct HandlerKind<In, Batched<PerWorker<Factory>>> {
  static_assert(!std::is_same_v<In, In>,
                "seda: put batched inside per_worker: per_worker([] { return batched(...); })");
};

template <class Made, class Factory>
class PerWorkerHandler final : public Handler {
 public:
  static_assert(!Made::known_traits.async && !Made::known_traits.per_worker,
                "seda: per_worker makes a plain or a batched handler");
  static_assert(!Made::known_traits.has_conclude,
                "seda: a per_worker handler ends with its thread, so it cannot have conclude");

  static constexpr HandlerTraits known_traits = [] {
    HandlerTraits traits = Made::known_traits;
    traits.per_worker = true;
    return traits;
  }();

  template <class Make>
  explicit PerWorkerHandler(Make make) : Handler{known_traits}, factory_{make().factory} {}

  std::unique_ptr<Handler> make_for_worker() override {
    return std::make_unique<Made>(std::ref(factory_));
  }

 private:
  Factory factory_;
};

template <class In, class Factory>
struct HandlerKind<In, PerWorker<Factory>> {
  static_assert(std::is_invocable_v<Factory&>,
                "seda: per_worker takes a function with no parameters, which returns a handler");
  using Inner = HandlerKind<In, std::invoke_result_t<Factory&>>;

  template <class Out>
  using Result = Inner::template Result<Out>;

  template <class Out>
  using Type = PerWorkerHandler<typename Inner::template Type<Out>, Factory>;
};

template <class In, class Function, class Out>
using HandlerResult = HandlerKind<In, Function>::template Result<Out>;

template <class In, class Function, class Out>
using OutputOf =
    std::conditional_t<std::is_same_v<Out, Deduced>,
                       typename WithoutOptional<HandlerResult<In, Function, Out>>::type, Out>;

template <class In, class Out, class Function>
std::unique_ptr<Handler> make_handler(Function& function) {
  return std::make_unique<typename HandlerKind<In, Function>::template Type<Out>>(
      [&]() -> Function { return std::move(function); });
}

}  // namespace seda::detail
