#include "seda/stages/detail/blueprint.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "seda/stages/detail/option_checks.hpp"
#include "seda/stages/errors.hpp"

namespace seda::detail {
namespace {

std::string label(const StagePlan& stage, const OutputPlan& output) {
  return output.name.empty() ? stage.name : stage.name + "." + output.name;
}

}  // namespace

void Blueprint::check_own(const std::vector<OutputRef>& outputs, std::string_view user) const {
  std::set<std::pair<std::size_t, std::size_t>> seen;
  for (const OutputRef& ref : outputs) {
    if (ref.graph != this || ref.stage >= stages_.size()) {
      throw GraphError{std::format("{} was given a stream of another graph", user)};
    }
    if (const StagePlan& stage = stages_[ref.stage]; !seen.emplace(ref.stage, ref.output).second) {
      throw GraphError{
          std::format("{} was given '{}' twice", user, label(stage, stage.outputs[ref.output]))};
    }
  }
}

OutputRef Blueprint::add_input(std::string name, const Outputs& outputs,
                               std::shared_ptr<InputChannel> channel) {
  StagePlan stage;
  stage.name = std::move(name);
  stage.channel = std::move(channel);
  return add(std::move(stage), outputs);
}

OutputRef Blueprint::add_source(std::string name, const Outputs& outputs, const EventType& type,
                                const SourceOptions& options, std::unique_ptr<Handler> handler) {
  check_retry(name, "restart", options.restart);
  StagePlan stage;
  stage.options.retry = options.restart;
  stage.name = std::move(name);
  stage.event_type = type;
  stage.handler = std::move(handler);
  return add(std::move(stage), outputs);
}

OutputRef Blueprint::add_stage(std::string name, const std::vector<OutputRef>& inputs,
                               const Outputs& outputs, const EventType& type, Discipline discipline,
                               StageOptions options, std::unique_ptr<Handler> handler) {
  if (inputs.empty()) {
    throw GraphError{std::format("stage '{}' reads an empty stream", name)};
  }
  check_own(inputs, std::format("stage '{}'", name));
  check_options(name, discipline, handler->traits(), options);
  return add({.name = std::move(name),
              .inputs = inputs,
              .event_type = type,
              .discipline = std::move(discipline),
              .options = std::move(options),
              .handler = std::move(handler)},
             outputs);
}

OutputRef Blueprint::add(StagePlan stage, const Outputs& outputs) {
  for (const std::string& name : outputs.names) {
    stage.outputs.push_back({.name = name, .copyable = outputs.copyable});
  }
  stage.outputs.push_back(
      {.name = "failed", .copyable = outputs.failed_copyable, .may_be_unread = true});
  if (stage.name.empty()) {
    throw GraphError{"a stage needs a name"};
  }
  if (std::ranges::find(stages_, stage.name, &StagePlan::name) != stages_.end()) {
    throw GraphError{std::format("there are two stages named '{}'", stage.name)};
  }
  std::set<std::string_view> names;
  for (const OutputPlan& output : stage.outputs) {
    if (!names.insert(output.name).second) {
      throw GraphError{std::format("there are two outputs named '{}'", label(stage, output))};
    }
  }
  stages_.push_back(std::move(stage));
  return {this, stages_.size() - 1, 0};
}

ServiceId Blueprint::add_service(OutputRef input, const std::vector<OutputRef>& replies) {
  check_own({input}, "service()");
  check_own(replies, "service()");
  std::set<OutputPlan*> on_the_way;
  for (const OutputRef& ref : replies) {
    StagePlan& stage = stages_[ref.stage];
    if (stage.inputs.empty() || ref.output + 1 == stage.outputs.size()) {
      throw GraphError{std::format("replies come from a stage's handler, and '{}' does not",
                                   label(stage, stage.outputs[ref.output]))};
    }
    on_the_way.insert(&stage.outputs[ref.output]);
  }
  for (StagePlan& stage : std::views::reverse(stages_)) {
    if (std::ranges::any_of(stage.outputs, [&](auto& out) { return on_the_way.contains(&out); })) {
      for (const OutputRef& ref : stage.inputs) {
        on_the_way.insert(&stages_[ref.stage].outputs[ref.output]);
      }
    }
  }
  if (!on_the_way.contains(&stages_[input.stage].outputs.front())) {
    throw GraphError{std::format("no event of '{}' can reach the stream of its replies",
                                 stages_[input.stage].name)};
  }
  const ServiceId service = ++last_service_;
  for (OutputPlan* output : on_the_way) {
    output->leads_to.push_back(service);
  }
  for (const OutputRef& ref : replies) {
    stages_[ref.stage].outputs[ref.output].answers.push_back(service);
  }
  return service;
}

StagePlan& Blueprint::stage_with_options(std::string_view name) {
  const auto found = std::ranges::find(stages_, name, &StagePlan::name);
  if (found == stages_.end() || found->inputs.empty()) {
    throw no_such_stage(name);
  }
  return *found;
}

void Blueprint::set_options(std::string_view name, StageOptions options) {
  StagePlan& stage = stage_with_options(name);
  check_options(name, stage.discipline, stage.handler->traits(), options);
  stage.options = std::move(options);
}

void Blueprint::ignore(const std::vector<OutputRef>& outputs) {
  check_own(outputs, "ignore()");
  for (const OutputRef& ref : outputs) {
    stages_[ref.stage].outputs[ref.output].may_be_unread = true;
  }
}

void Blueprint::check() const {
  std::multiset<const OutputPlan*> read;
  for (const StagePlan& stage : stages_) {
    for (const OutputRef& ref : stage.inputs) {
      read.insert(&stages_[ref.stage].outputs[ref.output]);
    }
  }
  for (const StagePlan& stage : stages_) {
    for (const OutputPlan& output : stage.outputs) {
      const std::size_t readers = read.count(&output) + (output.answers.empty() ? 0 : 1);
      if (readers == 0 && !output.may_be_unread) {
        throw GraphError{std::format("nothing reads '{}'; give it a reader, or call graph.ignore",
                                     label(stage, output))};
      }
      if (readers > 1 && !output.copyable) {
        throw GraphError{std::format("'{}' has {} readers, but its events cannot be copied",
                                     label(stage, output), readers)};
      }
    }
  }
}

}  // namespace seda::detail
