#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "seda/scheduler/queue/queue.hpp"
#include "seda/stages/graph.hpp"

namespace seda::detail {

// Runs the handler of one stage on the caller's thread, an event at a time, with no pipeline around
// it. That is all that a child process needs. Not thread-safe.
class InlineStage final : FailureSink {
 public:
  // Takes an event that was emitted, and the index of its output.
  using Receiver = std::function<void(std::size_t output, const void* event)>;

  struct Result {
    std::optional<HandlerError> error;
    std::vector<std::string> log;
  };

  // The graph is an input and one stage, which emits the type that it takes. Throws GraphError.
  explicit InlineStage(Graph graph);
  InlineStage(const InlineStage&) = delete;
  InlineStage& operator=(const InlineStage&) = delete;
  ~InlineStage() = default;

  template <class T>
  Result call(T event, const Receiver& receiver) {
    const auto bytes = static_cast<std::int64_t>(bytes_of(event));
    WriterOf<T>{inbox_}.put(std::move(event), bytes);
    return handle(receiver);
  }

  Result flush(const Receiver& receiver);

  [[nodiscard]] bool has_flush() const { return plan_.handler->traits().has_flush; }
  [[nodiscard]] std::vector<std::string> output_names() const;

 private:
  Handler& handler() { return own_ ? *own_ : *plan_.handler; }
  Result handle(const Receiver& receiver);
  Result collect(const Receiver& receiver);
  void fail(WorkerContext& /*context*/, void* /*event*/, HandlerError error) noexcept override {
    result_.error = std::move(error);
  }
  void log(std::string_view message) override { result_.log.emplace_back(message); }

  StagePlan plan_;
  std::unique_ptr<Handler> own_;  // Null unless the plan's handler is `per_worker`.
  scheduler::Stopwatch never_blocked_;
  scheduler::Edge input_;
  scheduler::Outbox inbox_{input_, never_blocked_};
  std::deque<Output> outputs_;
  WorkerContext context_;
  Result result_;
};

}  // namespace seda::detail
