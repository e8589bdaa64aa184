#include "seda/stages/executor.hpp"

#include <stdexcept>

namespace seda {

Executor::Executor(std::string name, StageOptions options, PipelineOptions pipeline)
    : Executor{std::move(name), parallel, std::move(options), std::move(pipeline)} {}

Executor::Executor(std::string name, Mode mode, StageOptions options, PipelineOptions pipeline) {
  Graph graph;
  tasks_ = add_to(graph, std::move(name), mode, std::move(options));
  pipeline_.emplace(std::move(graph), std::move(pipeline));
}

Executor::Executor(Graph& graph, std::string name, Mode mode, StageOptions options)
    : tasks_{add_to(graph, std::move(name), mode, std::move(options))} {}

std::shared_ptr<detail::TaskChannel> Executor::add_to(Graph& graph, std::string name, Mode mode,
                                                      StageOptions options) {
  if (mode == ordered) {
    throw GraphError{"stage '" + name + "': tasks have no output to put in order"};
  }
  if (options.retry) {
    throw GraphError{"stage '" + name + "': a task cannot be retried"};
  }
  const Input<Task> input = graph.input<Task>(name + ".post");
  input.channel_->serve_stages();
  auto tasks = std::make_shared<detail::TaskChannel>(
      input.channel_, options.queue.when_full != WhenFull::block || options.latency_target);
  graph.sink(
      std::move(name), input, mode,
      [tasks](Task& task, const std::stop_token& stop) { tasks->run(task, stop); },
      std::move(options));
  return tasks;
}

Pipeline& Executor::pipeline() {
  if (!pipeline_) {
    throw std::logic_error{"seda: this executor is a stage of another pipeline"};
  }
  return *pipeline_;
}

}  // namespace seda
