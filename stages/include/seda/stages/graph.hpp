#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "seda/stages/detail/blueprint.hpp"
#include "seda/stages/detail/handler_kind.hpp"
#include "seda/stages/input.hpp"
#include "seda/stages/service.hpp"
#include "seda/stages/stream.hpp"
#include "seda/stages/timers.hpp"

namespace seda {

namespace detail {
class InlineStage;
}

// Declares stages and how they are wired. Nothing runs until it is given to a Pipeline.
// Not thread-safe. A mistake that the compiler cannot see throws GraphError.
//
// A handler takes the event, then an `Emit<Out>&` if it wants one, then a `std::stop_token` if it
// wants one. A member `flush`, of the same form but with no event, is called after the last one.
// A member `conclude(const Report&)`, which may take a `const LogSink&` too, is called once every
// stage has ended.
class Graph {
  template <class In>
  using ModeOf = std::type_identity_t<ModeFor<In>>;  // The upstream decides what `In` is.

 public:
  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  // Runs `produce(emit)` or `produce(emit, stop_token)` once, on a thread of its own.
  template <class T, class Function>
  Stage<T, T> source(std::string name, Function produce, const SourceOptions& options = {}) {
    static_assert(std::is_invocable_v<Function&, SourceEmit<T>&, std::stop_token> ||
                      std::is_invocable_v<Function&, SourceEmit<T>&>,
                  "seda: a source takes (auto& emit) or (auto& emit, std::stop_token)");
    return Stage<T, T>{blueprint_->add_source(
        std::move(name), outputs_of<T, T>({""}), detail::EventType::of<T>(), options,
        std::make_unique<detail::SourceHandler<T, Function>>(std::move(produce)))};
  }

  // Runs `body(stop_token)` once, on a thread of its own. The pipeline lasts until it returns.
  template <class Function>
  void loop(std::string name, Function body, const SourceOptions& options = {}) {
    static_assert(std::is_invocable_v<Function&, std::stop_token>,
                  "seda: a loop takes (std::stop_token)");
    blueprint_->add_source(
        std::move(name), {}, {}, options,
        std::make_unique<detail::SourceHandler<void, Function>>(std::move(body)));
  }

  template <class T>
  Input<T> input(std::string name) {
    auto channel = std::make_shared<detail::InputChannel>();
    return {blueprint_->add_input(std::move(name), outputs_of<T, T>({""}), channel), channel};
  }

  template <class T>
  Timers<T> timers(std::string name) {
    auto schedule = std::make_shared<detail::Schedule>();
    return {
        blueprint_->add_source(std::move(name), outputs_of<T, T>({""}), detail::EventType::of<T>(),
                               {}, detail::Schedule::source_of(schedule)),
        schedule};
  }

  // A request that is sent to `input` gets the first event made from it that comes out of
  // `replies`. The service counts as a reader of `replies`, and discards all other events.
  template <class In, class Reply>
  Service<In, Reply> service(const Input<In>& input, const Stream<Reply>& replies) {
    return {input.channel_, blueprint_->add_service(input.outputs().front(), replies.outputs())};
  }

  // A request ends once the stages are done with all that was made from it, or at the first
  // failure.
  template <class In>
  Service<In, void> service(const Input<In>& input) {
    return {input.channel_, detail::no_service};
  }

  // The handler returns an event, or a `std::optional` to filter. One that takes an `emit` needs
  // its type spelled out: `graph.stage<Out>(...)`.
  template <class Out = detail::Deduced, class In, class Function>
  auto stage(std::string name, const Stream<In>& upstream, const ModeOf<In>& mode, Function handler,
             StageOptions options = {}) {
    using Output = detail::OutputOf<In, Function, Out>;
    static_assert(!std::is_void_v<Output>,
                  "seda: a stage whose handler returns nothing is declared with graph.sink");
    return Stage<In, Output>{
        add<Output>(std::move(name), upstream, mode, {""}, std::move(handler), std::move(options))};
  }

  // A stage with named outputs. The handler chooses with `emit.to(output, event)`.
  template <class Out, class In, class Function>
  Split<In, Out> split(std::string name, const Stream<In>& upstream, const ModeOf<In>& mode,
                       std::vector<std::string> outputs, Function handler,
                       StageOptions options = {}) {
    if (outputs.empty()) {
      throw GraphError{"stage '" + name + "' needs at least one output"};
    }
    const detail::OutputRef first =
        add<Out>(std::move(name), upstream, mode, outputs, std::move(handler), std::move(options));
    return {first, std::move(outputs)};
  }

  // A stage whose handler returns nothing.
  template <class In, class Function>
  Sink<In> sink(std::string name, const Stream<In>& upstream, const ModeOf<In>& mode,
                Function handler, StageOptions options = {}) {
    return Sink<In>{
        add<void>(std::move(name), upstream, mode, {}, std::move(handler), std::move(options))};
  }

  // Allows a stream to have no reader. Otherwise that is an error, since its events would vanish.
  template <class T>
  void ignore(const Stream<T>& stream) {
    blueprint_->ignore(stream.outputs());
  }

  // The stages that have inputs, and so options. The last two throw GraphError for any other name.
  [[nodiscard]] std::vector<std::string> stages_with_options() const;
  [[nodiscard]] const StageOptions& options(std::string_view stage) const;
  void set_options(std::string_view stage, StageOptions options);

 private:
  friend class Pipeline;
  friend class detail::InlineStage;

  template <class In, class Out>
  static detail::Outputs outputs_of(std::vector<std::string> names) {
    return {std::move(names), detail::is_copyable<Out>(), detail::is_copyable<Failed<In>>()};
  }

  template <class Out, class In, class Function>
  detail::OutputRef add(std::string name, const Stream<In>& upstream, const ModeOf<In>& mode,
                        std::vector<std::string> outputs, Function handler, StageOptions options) {
    using Result = detail::HandlerResult<In, Function, Out>;
    constexpr bool callable = !std::is_same_v<Result, detail::NotCallable>;
    constexpr bool loses_result = callable && std::is_void_v<Out> && !std::is_void_v<Result>;
    static_assert(
        callable,
        "seda: the handler cannot be called with the upstream's events. It takes (event), "
        "(event, stop_token), or with graph.stage<Out>, (event, emit[, stop_token]). If batched, "
        "the event is a Batch<In>&. If async, it takes (event) or (event, AsyncEmit<Out>&)");
    static_assert(!detail::Awaitable<Result>,
                  "seda: a handler that is a coroutine needs seda::async(handler)");
    static_assert(!loses_result || detail::Awaitable<Result>,
                  "seda: a sink's handler returns nothing; use graph.stage");
    if constexpr (callable && !loses_result) {
      return blueprint_->add_stage(std::move(name), upstream.outputs(),
                                   outputs_of<In, Out>(std::move(outputs)),
                                   detail::EventType::of<In>(), mode.discipline(),
                                   std::move(options), detail::make_handler<In, Out>(handler));
    } else {
      return {};
    }
  }

  std::unique_ptr<detail::Blueprint> blueprint_;
};

}  // namespace seda
