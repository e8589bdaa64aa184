#include "seda/stages/detail/inline_stage.hpp"

namespace seda::detail {
namespace {

using scheduler::Queue;

StagePlan only_stage(Blueprint& blueprint) {
  if (blueprint.stages().size() != 2) {
    throw GraphError{"only a type that makes exactly one stage can be isolated"};
  }
  StagePlan plan = std::move(blueprint.stages().back());
  if (plan.handler->traits().async) {
    throw GraphError{"an async handler cannot be isolated"};
  }
  return plan;
}

// Nothing is taken out while the handler runs, so the queue must never be full.
std::shared_ptr<Queue> boundless_queue(const StagePlan& plan, bool batched) {
  return std::make_shared<Queue>(
      Queue::Setup{.options = {QueueOptions::capacity_limit, QueueOptions::max_bytes_limit},
                   .layout = plan.event_type.layout,
                   .backlog = {.batching = batched ? std::optional{scheduler::Backlog::Batching{}}
                                                   : std::nullopt}});
}

std::deque<Output> outputs_of(const StagePlan& plan) {
  std::deque<Output> outputs;
  for (const OutputPlan& output : plan.outputs) {
    outputs.emplace_back().name = output.name;
    outputs.back().edges.emplace_back().queue = boundless_queue(plan, true);
  }
  return outputs;
}

}  // namespace

InlineStage::InlineStage(Graph graph)
    : plan_{only_stage(*graph.blueprint_)},
      own_{plan_.handler->make_for_worker()},
      input_{boundless_queue(plan_, plan_.handler->traits().batched)},
      outputs_{outputs_of(plan_)},
      context_{*this, outputs_, never_blocked_, {}} {}

std::vector<std::string> InlineStage::output_names() const {
  std::vector<std::string> names(outputs_.size() - 1);
  std::transform(outputs_.begin(), outputs_.end() - 1, names.begin(), std::mem_fn(&Output::name));
  return names;
}

InlineStage::Result InlineStage::handle(const Receiver& receiver) {
  input_.queue->claim(context_.claim());
  handler().run(context_);
  input_.queue->end_claim(context_.claim());
  return collect(receiver);
}

InlineStage::Result InlineStage::flush(const Receiver& receiver) {
  try {
    handler().flush(context_);
  } catch (...) {
    result_.error = {.error = std::current_exception()};
  }
  return collect(receiver);
}

InlineStage::Result InlineStage::collect(const Receiver& receiver) {
  const scheduler::EventLayout& layout = plan_.event_type.layout;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    for (scheduler::Claim claim; outputs_[output].edges.front().queue->claim(claim);) {
      do {
        receiver(output, claim.current_slot().event);
        layout.destroy(claim.current_slot().event, 1);
      } while (claim.begin_next());
    }
  }
  return std::exchange(result_, {});
}

}  // namespace seda::detail
