#include <format>
#include <seda/stages/text.hpp>

#include "plan.hpp"

namespace property {
namespace {

using seda::to_text;

template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<std::size_t>(value)];
}

std::string describe_policies(const seda::StageOptions& options) {
  std::string text;
  if (options.timeout) {
    text +=
        std::format(", timeout {} with max_stuck {}", to_text(*options.timeout), options.max_stuck);
  }
  if (const auto& retry = options.retry) {
    text += std::format(", {} attempts with backoff {}", retry->attempts, to_text(retry->backoff));
  }
  if (const auto& breaker = options.breaker) {
    text +=
        std::format(", breaker after {} for {} ({})", breaker->failures, to_text(breaker->cooldown),
                    name_of(breaker->when_open, {"wait", "reject"}));
  }
  if (options.batch.size > 0) {
    text += std::format(", batch of {} within {}", options.batch.size, to_text(options.batch.wait));
  }
  if (options.latency_target) {
    text += std::format(", latency_target {}", to_text(*options.latency_target));
  }
  return options.pure ? text + ", pure" : text;
}

std::string describe_stage(const Plan& plan, const Node& node) {
  std::string inputs;
  for (const Output input : node.inputs) {
    inputs += std::format(" {}{}", plan.nodes[input.node].name, input.failed ? ".failed" : "");
  }
  const seda::StageOptions& options = node.options;
  return std::format(
      "reads{}; {}, {}{}, {} to {} {} workers idle for {}, queue of {} and {} bytes ({}){}", inputs,
      name_of(node.mode, {"serial", "dedicated", "serial priority", "parallel", "ordered", "keyed",
                          "priority"}),
      name_of(node.form, {"returning", "emitting", "batched"}),
      node.per_worker ? " per_worker" : "", options.workers.min, options.workers.max,
      options.controller ? "restless" : "adaptive", to_text(options.idle_timeout),
      options.queue.capacity, options.queue.max_bytes,
      name_of(options.queue.when_full, {"block", "reject", "drop_newest", "drop_oldest"}),
      describe_policies(options));
}

std::string describe_node(const Plan& plan, const Node& node) {
  if (node.role == Role::input) {
    return std::format("input of {} events from {} senders", node.traffic, node.senders);
  }
  const auto [error, stall, token, latch] = node.odds;
  return std::format("{}\n     odds: error {}, stall {}, token {}, latch {}; standstill at {}",
                     node.role == Role::source
                         ? std::format("source of {} events with {} receipts", node.traffic,
                                       name_of(node.receipts, {"no", "plain", "resumable"}))
                         : describe_stage(plan, node),
                     error, stall, token, latch, node.standstill);
}

std::string describe_step(const Plan& plan, const Step& step) {
  if (step.kind != Step::Kind::tune) {
    return step.kind == Step::Kind::report ? "report" : "open the latch";
  }
  const seda::StageTuning& tuning = step.tuning;
  const seda::Workers workers = tuning.workers.value_or(1);
  return std::format("tune {}: {} to {} workers, weight {}, rate {}, timeout {}",
                     plan.nodes[step.node].name, workers.min, workers.max,
                     tuning.weight.value_or(1), tuning.rate.value_or(seda::no_rate_limit),
                     tuning.timeout ? to_text(*tuning.timeout) : "none");
}

}  // namespace

std::string describe(const Plan& plan) {
  std::string text = plan.has_membarrier ? "" : "  membarrier is forbidden\n";
  for (const Node& node : plan.nodes) {
    text += std::format("  {}: {}\n", node.name, describe_node(plan, node));
  }
  for (const Step& step : plan.steps) {
    text += std::format("  after {}, {}\n", to_text(step.pause), describe_step(plan, step));
  }
  text += std::format("  then {}, within {}\n",
                      name_of(plan.ending, {"wait", "drain", "abandon", "stop"}),
                      to_text(plan.stop_timeout));
  if (plan.latch_opens_after) {
    text +=
        std::format("  and after {} of that, open the latch\n", to_text(*plan.latch_opens_after));
  }
  return text;
}

}  // namespace property
