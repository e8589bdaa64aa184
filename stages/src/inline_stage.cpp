#include "seda/stages/detail/inline_stage.hpp"

namespace seda::detail {
namespace {

using scheduler::Queue;

StagePlan only_stage(Blueprint& blueprint) {
  if (blueprint.stages().size() != 2) {
    throw GraphError{"only a type that makes exactly one stage can be isolated"};
  }
  return std::move(blueprint.stages().back());
}

// Nothing is taken out while the handler runs, so it must never be full.
std::shared_ptr<Queue> boundless_queue(const StagePlan& plan) {
  return std::make_shared<Queue>(
      Queue::Setup{.options = {QueueOptions::capacity_limit, QueueOptions::max_bytes_limit},
                   .layout = plan.event_type.layout,
                   .whole_runs = true,
                   .rejecter = {}});
}

std::deque<Output> outputs_of(const StagePlan& plan) {
  std::deque<Output> outputs;
  for (const OutputPlan& output : plan.outputs) {
    outputs.emplace_back().name = output.name;
    outputs.back().edges.emplace_back().queue = boundless_queue(plan);
  }
  return outputs;
}

}  // namespace

InlineStage::InlineStage(Graph graph)
    : plan_{only_stage(*graph.blueprint_)},
      input_{boundless_queue(plan_)},
      outputs_{outputs_of(plan_)},
      lane_{*this, outputs_, never_blocked_, {}} {}

std::vector<std::string> InlineStage::output_names() const {
  std::vector<std::string> names(outputs_.size() - 1);
  std::transform(outputs_.begin(), outputs_.end() - 1, names.begin(), std::mem_fn(&Output::name));
  return names;
}

InlineStage::Result InlineStage::handle(const Receiver& receiver) {
  input_.queue->claim(lane_.claim());
  plan_.handler->run(lane_);
  input_.queue->end_claim(lane_.claim());
  return collect(receiver);
}

InlineStage::Result InlineStage::flush(const Receiver& receiver) {
  try {
    plan_.handler->flush(lane_);
  } catch (...) {
    result_.mishap = {.error = std::current_exception()};
  }
  return collect(receiver);
}

InlineStage::Result InlineStage::collect(const Receiver& receiver) {
  const scheduler::EventLayout& layout = plan_.event_type.layout;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    for (scheduler::Claim claim; outputs_[output].edges.front().queue->claim(claim);) {
      do {
        receiver(output, claim.current_event(layout));
        layout.destroy(claim.current_event(layout), 1);
      } while (claim.begin(claim.current() + 1));
    }
  }
  return std::exchange(result_, {});
}

}  // namespace seda::detail
