#pragma once

// The only code that is compiled once for each stage: the loop over a run.

#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "seda/stages/detail/batch_run.hpp"
#include "seda/stages/detail/handler.hpp"
#include "seda/stages/detail/signature.hpp"
#include "seda/stages/report.hpp"

namespace seda::detail {

struct NoEmit {
  explicit NoEmit(WorkerContext& /*context*/, bool /*guarded*/ = false) {}
};

// Makes `handler.flush(...)` look like a call with an event, so that the same rules apply to it.
struct Flusher {
  template <class Function, class... Extras>
  auto operator()(Function& handler, Extras&&... extras) const
      -> decltype(handler.flush(std::forward<Extras>(extras)...)) {
    return handler.flush(std::forward<Extras>(extras)...);
  }
};

template <class Function, class... Extras>
concept Concludes = requires(Unwrapped<Function>& handler, const Report& report,
                             const Extras&... extras) { handler.conclude(report, extras...); };

struct Always {
  constexpr bool operator()() const { return true; }
};

// Calls a user's function, and emits what it returns.
template <class Out, class Function>
class FunctionHandler : public Handler {
 public:
  template <class Make>
  FunctionHandler(HandlerTraits traits, Make make) : Handler{traits}, function_(make()) {}

  void flush([[maybe_unused]] WorkerContext& context) final {
    static_assert(
        Flush::valid || !requires { &Unwrapped<Function>::flush; },
        "seda: flush takes (), (stop_token), (emit) or (emit, stop_token)");
    if constexpr (Flush::valid) {
      Emitting emit{context};
      Flusher flusher;
      Unwrapped<Function>& function = function_;
      deliver(
          emit,
          [&]() -> decltype(auto) {
            return Flush::invoke(flusher, function, emit, context.stop_token());
          },
          Always{});
    }
  }

  void conclude([[maybe_unused]] const Report& report, [[maybe_unused]] const LogSink& log) final {
    [[maybe_unused]] Unwrapped<Function>& function = function_;
    if constexpr (Concludes<Function, LogSink>) {
      function.conclude(report, log);
    } else if constexpr (Concludes<Function>) {
      function.conclude(report);
    }
  }

 protected:
  static constexpr bool concludes = Concludes<Function, LogSink> || Concludes<Function>;

  Function& function() { return function_; }

  using Flush = CallOf<Flusher, Unwrapped<Function>, Out>;
  using Emitting = std::conditional_t<std::is_void_v<Out>, NoEmit, Emit<Out>>;

  // Calls `in_time()` once the function has returned. If that is false, discards the result and
  // returns false.
  template <class Argument, class InTime = Always>
  bool call(Argument& argument, Emitting& emit, const std::stop_token& stop, InTime in_time = {}) {
    return deliver(
        emit,
        [&]() -> decltype(auto) {
          return CallOf<Function, Argument, Out>::invoke(function_, argument, emit, stop);
        },
        in_time);
  }

 private:
  template <class Produce, class InTime>
  static bool deliver([[maybe_unused]] Emitting& emit, Produce produce, InTime in_time) {
    using Result = std::remove_cvref_t<std::invoke_result_t<Produce>>;
    if constexpr (std::is_void_v<Result> || std::is_void_v<Out>) {
      produce();
      return in_time();
    } else {
      auto&& result = produce();
      if (!in_time()) [[unlikely]] {
        return false;
      }
      if constexpr (std::is_same_v<Result, Out> ||
                    std::is_same_v<Result, typename WithoutOptional<Result>::type>) {
        emit(std::forward<decltype(result)>(result));
      } else if (result) {
        emit(*std::forward<decltype(result)>(result));
      }
      return true;
    }
  }

  Function function_;
};

template <class In, class Out, class Function>
class EventHandler final : public FunctionHandler<Out, Function> {
  using Base = FunctionHandler<Out, Function>;
  using Call = CallOf<Function, In, Out>;

  // Whether there is still an event after the call, though the handler may have changed it.
  static constexpr bool survives = !Call::consumes() || std::is_trivially_copyable_v<In>;

  // A guarded attempt works on a copy if the handler may change the event. The exception is a
  // handler that consumes an event that may be expensive to copy.
  static constexpr bool gets_copy =
      !Call::only_reads && is_copyable<In>() && (!Call::consumes() || WorthCopying<In>);

 public:
  static constexpr HandlerTraits known_traits{.keeps_events = Call::only_reads || gets_copy,
                                              .has_flush = Base::Flush::valid,
                                              .has_conclude = Base::concludes};

  template <class Make>
  explicit EventHandler(Make make) : Base{known_traits, make} {}

  void run(WorkerContext& context) override {
    typename Base::Emitting emit{context};
    scheduler::Claim& claim = context.claim();
    const std::stop_token& stop = context.event_token(false);
    In* const events = claim.events<In>();
    std::int64_t index = claim.current();
    do {
      if constexpr (Sized<In>) {
        claim.look_ahead(index);
      }
      try {
        this->call(events[index], emit, stop);
      } catch (...) {
        context.fail(survives ? events + index : nullptr, std::current_exception());
      }
      std::destroy_at(events + index);
    } while (claim.begin(++index));
  }

  bool run_guarded(WorkerContext& context) override {
    typename Base::Emitting emit{context, Call::takes_emit};
    scheduler::Claim& claim = context.claim();
    Attempt& attempt = context.attempt();
    In* const events = claim.events<In>();
    const std::stop_token& stop = context.event_token(true);
    attempt.begin_run();
    for (std::int64_t index = claim.current();;) {
      In* const kept = survives || gets_copy ? events + index : nullptr;
      bool still_ours = true;
      attempt.enter(index);
      try {
        std::conditional_t<gets_copy, In, In&> event = events[index];
        if (!this->call(event, emit, stop, [&] { return attempt.leave(index); })) [[unlikely]] {
          still_ours = context.fail_attempt(kept, nullptr);
        }
      } catch (...) {
        still_ours = context.fail_attempt(kept, std::current_exception());
      }
      std::destroy_at(events + index);
      if (!still_ours || !claim.begin(++index)) {
        return still_ours;
      }
    }
  }
};

template <class In, class Out, class Function>
class BatchHandler final : public FunctionHandler<Out, Function> {
  using Base = FunctionHandler<Out, Function>;

 public:
  static constexpr HandlerTraits known_traits{.keeps_events = is_copyable<In>(),
                                              .has_flush = Base::Flush::valid,
                                              .has_conclude = Base::concludes,
                                              .batched = true};

  template <class Make>
  explicit BatchHandler(Make make) : Base{known_traits, [&] { return make().function; }} {}

  void run(WorkerContext& context) override { handle(context, false); }
  bool run_guarded(WorkerContext& context) override { return handle(context, true); }

 private:
  bool handle(WorkerContext& context, bool guarded) {
    return run_batch(context, type_, guarded, [&](BatchState& state) {
      typename Base::Emitting emit{context, guarded};
      Batch<In> batch{state};
      this->call(batch, emit, context.event_token(guarded));
    });
  }

  const EventType type_ = EventType::of<In>();
};

// Runs a source, or with a `T` of void, a loop.
template <class T, class Function>
class SourceHandler final : public Handler {
 public:
  explicit SourceHandler(Function function) : function_{std::move(function)} {}

  void run(WorkerContext& context) override {
    if constexpr (std::is_void_v<T>) {
      function_(context.stop_token());
    } else if constexpr (SourceEmit<T> emit{context};
                         std::is_invocable_v<Function&, SourceEmit<T>&, std::stop_token>) {
      function_(emit, context.stop_token());
    } else {
      function_(emit);
    }
  }

 private:
  Function function_;
};

}  // namespace seda::detail
