#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "seda/stages/detail/task_channel.hpp"
#include "seda/stages/pipeline.hpp"

namespace seda {

namespace detail {

// A task that gives its result to an AwaitedRequest.
template <class Kind, class Function>
Task answering(const std::shared_ptr<Kind>& request, Function function) {
  return [request, call = std::move(function)](const std::stop_token& stop) mutable {
    if constexpr (std::is_void_v<TaskResult<Function>>) {
      call_task(call, stop);
    } else {
      request->keep(call_task(call, stop));
    }
  };
}

}  // namespace detail

// A stage whose events are functions: a named, isolated, self-sizing pool. Thread-safe.
//
// While the queue is full, a post waits. A post from the executor's own workers never waits, so
// they cannot deadlock: it exceeds the capacity by up to `overdraft` tasks, and then throws.
class Executor {
 public:
  static constexpr std::size_t overdraft = detail::TaskChannel::overdraft;

  // Runs a pipeline of its own, which the destructor drains and stops.
  explicit Executor(std::string name, StageOptions options = {}, PipelineOptions pipeline = {});
  Executor(std::string name, Mode mode, StageOptions options = {}, PipelineOptions pipeline = {});

  // Makes the executor a stage of `graph`, which starts and stops it. In a drain it still takes
  // tasks from the graph's stages. Its input is named "NAME.post".
  Executor(Graph& graph, std::string name, Mode mode = parallel, StageOptions options = {});

  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() = default;

  // Throws RequestError if the task is refused. What the task throws is a failure of the stage.
  void post(Task task) const { tasks_->post(task); }

  // Never waits. A refused task is destroyed.
  [[nodiscard]] SendStatus try_post(Task task) const { return tasks_->send(task, {}, nullptr); }

  // The future gets the result, what the function threw, or a RequestError.
  template <class Function>
  auto submit(Function function, const Terms& terms = {}) const {
    const auto request =
        std::make_shared<detail::PromisedRequest<detail::TaskResult<Function>>>(terms);
    Task task = detail::answering(request, std::move(function));
    auto result = request->future();
    tasks_->submit(task, Duration::max(), request);
    return result;
  }

  // Returns once no task is waiting or running, and no Asio operation is to complete here. False if
  // that takes too long. Throws std::logic_error on the executor's own workers.
  bool wait_idle(Duration patience = Duration::max()) const { return tasks_->wait_idle(patience); }

  // Refuses further tasks, except from the executor's own workers, so that its graph can end.
  void close() const { tasks_->close(); }

  [[nodiscard]] bool running_in_this_thread() const { return tasks_->running_in_this_thread(); }

  // The executor's own pipeline, to report on, tune or stop. Throws std::logic_error if the
  // executor is a stage of the caller's graph.
  Pipeline& pipeline();

  // For <seda/asio.hpp>.
  [[nodiscard]] const std::shared_ptr<detail::TaskChannel>& task_channel() const { return tasks_; }

 private:
  static std::shared_ptr<detail::TaskChannel> add_to(Graph& graph, std::string name, Mode mode,
                                                     StageOptions options);

  std::shared_ptr<detail::TaskChannel> tasks_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace seda
