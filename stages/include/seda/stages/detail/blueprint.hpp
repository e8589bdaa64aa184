#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "seda/stages/detail/event_type.hpp"
#include "seda/stages/detail/handler.hpp"
#include "seda/stages/detail/input_channel.hpp"
#include "seda/stages/mode.hpp"
#include "seda/stages/options.hpp"

namespace seda::detail {

class Blueprint;

// Names one output of one stage.
struct OutputRef {
  const Blueprint* graph = nullptr;
  std::size_t stage = 0;
  std::size_t output = 0;
};

// The outputs that a stage is declared with. Every stage has `failed` as well.
struct Outputs {
  std::vector<std::string> names;
  bool copyable = false;
  bool failed_copyable = false;
};

struct OutputPlan {
  std::string name;  // Empty for a stage's only output.
  bool copyable = false;
  bool may_be_unread = false;
  std::vector<ServiceId> answers{};  // See Output.
  std::vector<ServiceId> leads_to{};
};

// A stage as declared. It is an input if it has a channel, and otherwise a source if it has no
// inputs.
struct StagePlan {
  std::string name;
  std::vector<OutputRef> inputs{};
  std::vector<OutputPlan> outputs{};  // The last is `failed`.
  EventType event_type{};             // What it takes; for a source, what it emits.
  Discipline discipline{};
  StageOptions options{};
  std::unique_ptr<Handler> handler{};
  std::shared_ptr<InputChannel> channel{};
};

// A graph without its types. Each stage comes after the stages that feed it.
class Blueprint {
 public:
  // Each returns the stage's first output, or throws GraphError.
  OutputRef add_input(std::string name, const Outputs& outputs,
                      std::shared_ptr<InputChannel> channel);
  OutputRef add_source(std::string name, const Outputs& outputs, const EventType& type,
                       const SourceOptions& options, std::unique_ptr<Handler> handler);
  OutputRef add_stage(std::string name, const std::vector<OutputRef>& inputs,
                      const Outputs& outputs, const EventType& type, Discipline discipline,
                      StageOptions options, std::unique_ptr<Handler> handler);

  // The events of `replies` answer the requests that are sent to `input`.
  ServiceId add_service(OutputRef input, const std::vector<OutputRef>& replies);

  // Throws GraphError unless there is a stage of that name that has inputs.
  StagePlan& stage_with_options(std::string_view name);
  void set_options(std::string_view name, StageOptions options);

  void ignore(const std::vector<OutputRef>& outputs);

  // Throws GraphError for the faults that show only once the graph is whole.
  void check() const;

  std::vector<StagePlan>& stages() { return stages_; }

 private:
  OutputRef add(StagePlan stage, const Outputs& outputs);
  void check_own(const std::vector<OutputRef>& outputs, std::string_view user) const;

  std::vector<StagePlan> stages_;
  ServiceId last_service_ = no_service;
};

}  // namespace seda::detail
