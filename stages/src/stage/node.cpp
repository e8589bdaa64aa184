#include "node.hpp"

namespace seda::detail {

Node::Node(const StagePlan& plan, PipelineContext& pipeline)
    : name_{plan.name}, pipeline_{pipeline} {
  for (const OutputPlan& output : plan.outputs) {
    Output& made = outputs_.emplace_back();
    made.name = output.name;
    made.answers = output.answers;
    made.leads_to = output.leads_to;
  }
}

void Node::connect(std::size_t output, std::shared_ptr<scheduler::Queue> reader) {
  outputs_[output].edges.emplace_back().queue = std::move(reader);
}

void Node::finish() {
  if (finished_.exchange(true)) {
    return;
  }
  for (Output& output : outputs_) {
    for (scheduler::Edge& edge : output.edges) {
      edge.queue->close_edge();
    }
  }
  pipeline_.on_finished();
}

void Node::count_workers(StageReport& report) {
  using State = scheduler::Activity::State;
  for (const scheduler::Activity& activity : activities()) {
    report.workers_busy += activity.state == State::busy ? 1 : 0;
    report.workers_downstream += activity.state == State::downstream ? 1 : 0;
  }
}

std::uint64_t Node::emitted() const {
  std::uint64_t count = 0;
  for (auto output = outputs_.begin(); output + 1 != outputs_.end(); ++output) {
    count += output->edges.empty() ? output->replies.load() : output->edges.front().sent.load();
  }
  return count;
}

}  // namespace seda::detail
