#pragma once

// The only code that is compiled once for each stage: the loop over a run.

#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "seda/stages/batch.hpp"
#include "seda/stages/detail/lane.hpp"
#include "seda/stages/detail/signature.hpp"

namespace seda::detail {

// A stage's code, without its types. All the stage's workers share one.
class Handler {
 public:
  Handler() = default;
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  virtual ~Handler() = default;

  // Handles the lane's claim, or for a source, produces every event. Only a source may throw.
  virtual void run(Lane& lane) = 0;

  // As run(), with each event an attempt that may expire. False if an heir has ended the run.
  virtual bool run_guarded(Lane& lane) {
    run(lane);
    return true;
  }

  // Whether an event stays untouched during a guarded attempt, and so can be tried again.
  [[nodiscard]] virtual bool keeps_events() const { return false; }

  // The last call, after every event.
  virtual void flush(Lane& /*lane*/) {}
  [[nodiscard]] virtual bool has_flush() const { return false; }

  // Whether it begins all the events of a run at once.
  [[nodiscard]] virtual bool takes_whole_runs() const { return false; }
};

struct NoEmit {
  explicit NoEmit(Lane& /*lane*/, bool /*guarded*/ = false) {}
};

// Makes `handler.flush(...)` look like a call with an event, so that the same rules apply to it.
struct Flusher {
  template <class Function, class... Extras>
  auto operator()(Function& handler, Extras&&... extras) const
      -> decltype(handler.flush(std::forward<Extras>(extras)...)) {
    return handler.flush(std::forward<Extras>(extras)...);
  }
};

struct Always {
  constexpr bool operator()() const { return true; }
};

// Calls a user's function with an `Argument`, and emits what it returns.
template <class Argument, class Out, class Function>
class FunctionHandler : public Handler {
 public:
  explicit FunctionHandler(Function function) : function_{std::move(function)} {}

  [[nodiscard]] bool has_flush() const final { return Flush::valid; }

  void flush([[maybe_unused]] Lane& lane) final {
    static_assert(
        Flush::valid || !requires { &Unwrapped<Function>::flush; },
        "seda: flush takes (), (stop_token), (emit) or (emit, stop_token)");
    if constexpr (Flush::valid) {
      Emitting emit{lane};
      Flusher flusher;
      Unwrapped<Function>& function = function_;
      deliver(
          emit,
          [&]() -> decltype(auto) {
            return Flush::invoke(flusher, function, emit, lane.stop_token());
          },
          Always{});
    }
  }

 protected:
  using Call = CallOf<Function, Argument, Out>;
  using Flush = CallOf<Flusher, Unwrapped<Function>, Out>;
  using Emitting = std::conditional_t<std::is_void_v<Out>, NoEmit, Emit<Out>>;

  // Asks `in_time()` once the function has returned. If not, the result is discarded.
  template <class InTime = Always>
  bool call(Argument& argument, Emitting& emit, const std::stop_token& stop, InTime in_time = {}) {
    return deliver(
        emit, [&]() -> decltype(auto) { return Call::invoke(function_, argument, emit, stop); },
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
class EventHandler final : public FunctionHandler<In, Out, Function> {
  using Base = FunctionHandler<In, Out, Function>;

 public:
  using Base::Base;

  void run(Lane& lane) override {
    typename Base::Emitting emit{lane};
    scheduler::Claim& claim = lane.claim();
    In* const events = claim.events<In>();
    std::int64_t index = 0;
    do {
      if constexpr (Sized<In>) {
        claim.look_ahead(index);
      }
      try {
        this->call(events[index], emit, lane.stop_token());
      } catch (...) {
        lane.fail(survives ? events + index : nullptr, std::current_exception());
      }
      std::destroy_at(events + index);
    } while (claim.begin(++index));
  }

  bool run_guarded(Lane& lane) override {
    typename Base::Emitting emit{lane, Base::Call::takes_emit};
    scheduler::Claim& claim = lane.claim();
    Attempt& attempt = lane.attempt();
    In* const events = claim.events<In>();
    attempt.begin_run();
    for (std::int64_t index = 0;;) {
      In* const kept = survives || gets_copy ? events + index : nullptr;
      bool still_ours = true;
      attempt.enter(index);
      try {
        std::conditional_t<gets_copy, In, In&> event = events[index];
        if (!this->call(event, emit, attempt.token(), [&] { return attempt.leave(index); }))
            [[unlikely]] {
          still_ours = lane.fail_attempt(kept, nullptr);
        }
      } catch (...) {
        still_ours = lane.fail_attempt(kept, std::current_exception());
      }
      std::destroy_at(events + index);
      if (!still_ours || !claim.begin(++index)) {
        return still_ours;
      }
    }
  }

  [[nodiscard]] bool keeps_events() const override { return Base::Call::only_reads || gets_copy; }

 private:
  // Whether there is still an event after the call, though the handler may have changed it.
  static constexpr bool survives = !Base::Call::consumes() || std::is_trivially_copyable_v<In>;

  // A guarded attempt works on a copy if it may change the event, unless it has asked to consume
  // an event that may be dear to copy.
  static constexpr bool gets_copy =
      !Base::Call::only_reads && is_copyable<In>() && (!Base::Call::consumes() || WorthCopying<In>);
};

template <class In, class Out, class Function>
class BatchHandler final : public FunctionHandler<Batch<In>, Out, Function> {
  using Base = FunctionHandler<Batch<In>, Out, Function>;

 public:
  using Base::Base;

  [[nodiscard]] bool takes_whole_runs() const override { return true; }

  void run(Lane& lane) override {
    typename Base::Emitting emit{lane};
    scheduler::Claim& claim = lane.claim();
    Batch<In> batch{claim};
    std::exception_ptr error;
    try {
      this->call(batch, emit, lane.stop_token());
    } catch (...) {
      error = std::current_exception();
    }
    std::size_t index = 0;
    do {
      In* const event = claim.events<In>() + index;
      if (const auto failed = batch.reasons_.find(index); failed != batch.reasons_.end()) {
        lane.fail(event, std::move(failed->second));
      } else if (error && index >= batch.committed_) {
        lane.fail(event, error);
      }
      std::destroy_at(event);
    } while (claim.begin(static_cast<std::int64_t>(++index)));
  }
};

// Runs a source, or with a `T` of void, a loop.
template <class T, class Function>
class SourceHandler final : public Handler {
 public:
  explicit SourceHandler(Function function) : function_{std::move(function)} {}

  void run(Lane& lane) override {
    if constexpr (std::is_void_v<T>) {
      function_(lane.stop_token());
    } else if constexpr (SourceEmit<T> emit{lane};
                         std::is_invocable_v<Function&, SourceEmit<T>&, std::stop_token>) {
      function_(emit, lane.stop_token());
    } else {
      function_(emit);
    }
  }

 private:
  Function function_;
};

// How to run `Function` on events of type `In`.
template <class In, class Function>
struct HandlerKind {
  using Argument = In;
  using Callable = Function;

  template <class Out>
  static std::unique_ptr<Handler> make(Function function) {
    return std::make_unique<EventHandler<In, Out, Function>>(std::move(function));
  }
};

template <class In, class Function>
struct HandlerKind<In, Batched<Function>> {
  using Argument = Batch<In>;
  using Callable = Function;

  template <class Out>
  static std::unique_ptr<Handler> make(Batched<Function> wrapper) {
    return std::make_unique<BatchHandler<In, Out, Function>>(std::move(wrapper.function));
  }
};

}  // namespace seda::detail
