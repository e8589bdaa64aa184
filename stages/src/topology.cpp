#include "topology.hpp"

#include "input_node.hpp"
#include "source_node.hpp"

namespace seda::detail {

Topology::Topology(Blueprint& blueprint, Host& host) {
  blueprint.check();
  for (StagePlan& plan : blueprint.stages()) {
    if (plan.door) {
      nodes_.push_back(std::make_unique<InputNode>(plan, host));
    } else if (plan.inputs.empty()) {
      nodes_.push_back(std::make_unique<SourceNode>(std::move(plan), host));
    } else {
      add_worker_node(std::move(plan), host);
    }
  }
}

void Topology::add_worker_node(StagePlan plan, Host& host) {
  const std::vector<OutputRef> inputs = plan.inputs;
  auto node = std::make_unique<WorkerNode>(std::move(plan), host);
  for (const OutputRef& input : inputs) {
    Node& upstream = *nodes_[input.stage];
    upstream.connect(input.output, node->queue());
    if (upstream.is_failed_output(input.output) || serves_failed(upstream)) {
      serving_failed_.insert(node.get());
    }
  }
  workers_.push_back(node.get());
  if (!serves_failed(*node)) {
    main_line_.push_back(node.get());
  }
  nodes_.push_back(std::move(node));
}

}  // namespace seda::detail
