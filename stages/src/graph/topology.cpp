#include "topology.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "async/async_node.hpp"
#include "stage/source_node.hpp"
#include "stage/worker_node.hpp"

namespace seda::detail {

Topology::Topology(Blueprint& blueprint, PipelineContext& pipeline) {
  blueprint.check();
  for (StagePlan& plan : blueprint.stages()) {
    if (plan.channel) {
      auto input = std::make_unique<InputNode>(plan, pipeline);
      if (input->serves_stages()) {
        task_inputs_.push_back(input.get());
      }
      nodes_.push_back(std::move(input));
    } else if (plan.inputs.empty()) {
      nodes_.push_back(std::make_unique<SourceNode>(std::move(plan), pipeline));
    } else {
      add_queue_node(plan, pipeline);
    }
    links_.try_emplace(nodes_.back().get());
  }
}

void Topology::add_queue_node(StagePlan& plan, PipelineContext& pipeline) {
  std::unique_ptr<QueueNode> node;
  if (plan.handler->traits().async) {
    node = std::make_unique<AsyncNode>(plan, pipeline);
  } else {
    node = std::make_unique<WorkerNode>(plan, pipeline);
  }
  for (const OutputRef& input : plan.inputs) {
    Node& upstream = *nodes_[input.stage];
    upstream.connect(input.output, node->queue());
    const bool failed = upstream.is_failed_output(input.output);
    if (!failed) {
      links_[&upstream].readers.push_back(node.get());
      links_[node.get()].reads_results |= !inputs(upstream).empty();
    }
    links_[node.get()].inputs.push_back({input.stage, upstream.output_name(input.output)});
    int& depth = links_[node.get()].failure_depth;
    depth = std::max(depth, failure_depth(upstream) + (failed ? 1 : 0));
    deepest_failure_ = std::max(deepest_failure_, depth);
  }
  workers_.push_back(node.get());
  nodes_.push_back(std::move(node));
}

std::vector<scheduler::Queue*> Topology::queues_after(const Node& node) const {
  std::set<const Node*> reached{&node};
  std::vector<scheduler::Queue*> queues;
  for (const QueueNode* later : workers_) {
    if (std::ranges::any_of(inputs(*later), [&](const Feed& in) {
          return reached.contains(nodes_[in.stage].get());
        })) {
      reached.insert(later);
      queues.push_back(later->queue().get());
    }
  }
  return queues;
}

bool Topology::has_resumable_source() const {
  return std::ranges::any_of(nodes_, &Node::is_resumable);
}

std::map<const Node*, scheduler::Outcome> Topology::useless_stages() const {
  std::map<const Node*, scheduler::Outcome> useless;
  const auto is_useless = [&](const Node* node) { return useless.contains(node); };
  for (const auto& node : std::views::reverse(nodes_)) {
    const std::vector<Node*>& later = readers(*node);
    if (const auto broken = node->broken()) {
      useless[node.get()] = *broken;
    } else if (!later.empty() && std::ranges::all_of(later, is_useless)) {
      useless[node.get()] = useless[later.front()];
    }
  }
  return useless;
}

void Topology::free_stalled_events(TimePoint now) const {
  for (QueueNode* node : workers_) {
    node->queue()->free_stalled_events(now);
  }
}

}  // namespace seda::detail
