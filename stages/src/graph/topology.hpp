#pragma once

#include <map>
#include <memory>
#include <vector>

#include "stage/input_node.hpp"
#include "stage/queue_node.hpp"

namespace seda::detail {

// The stages of a pipeline, wired together. In every list, a stage comes after the stages that feed
// it.
class Topology {
 public:
  Topology(Blueprint& blueprint, PipelineContext& pipeline);

  [[nodiscard]] const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<QueueNode*>& workers() const { return workers_; }

  // The input nodes that belong to executors.
  [[nodiscard]] const std::vector<InputNode*>& task_inputs() const { return task_inputs_; }

  // The stages that read any output of `node` but `failed`.
  [[nodiscard]] const std::vector<Node*>& readers(const Node& node) const {
    return links_.at(&node).readers;
  }

  [[nodiscard]] const std::vector<Feed>& inputs(const Node& node) const {
    return links_.at(&node).inputs;
  }

  // The queues of every stage that the events of `node` can reach.
  [[nodiscard]] std::vector<scheduler::Queue*> queues_after(const Node& node) const;

  // Whether `node` reads the results of a stage with a queue, and not only sources, inputs and
  // `failed` outputs.
  [[nodiscard]] bool reads_results(const Node& node) const {
    return links_.at(&node).reads_results;
  }

  [[nodiscard]] bool has_resumable_source() const;

  // The stages that are broken (see Node::broken) or feed only useless stages, and what becomes of
  // their events.
  [[nodiscard]] std::map<const Node*, scheduler::Outcome> useless_stages() const;

  // The most `failed` outputs that an event can pass on its way to the stage.
  [[nodiscard]] int failure_depth(const Node& node) const { return links_.at(&node).failure_depth; }
  [[nodiscard]] int deepest_failure() const { return deepest_failure_; }

  // See scheduler::Queue::free_stalled_events.
  void free_stalled_events(TimePoint now) const;

 private:
  struct Links {
    std::vector<Node*> readers;
    std::vector<Feed> inputs;
    int failure_depth = 0;
    bool reads_results = false;
  };

  void add_queue_node(StagePlan& plan, PipelineContext& pipeline);

  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<QueueNode*> workers_;
  std::vector<InputNode*> task_inputs_;
  std::map<const Node*, Links> links_;
  int deepest_failure_ = 0;
};

}  // namespace seda::detail
