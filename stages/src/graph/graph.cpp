#include "seda/stages/graph.hpp"

namespace seda {

Graph::Graph() : blueprint_{std::make_unique<detail::Blueprint>()} {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

std::vector<std::string> Graph::stages_with_options() const {
  std::vector<std::string> names;
  for (const detail::StagePlan& stage : blueprint_->stages()) {
    if (!stage.inputs.empty()) {
      names.push_back(stage.name);
    }
  }
  return names;
}

const StageOptions& Graph::options(std::string_view stage) const {
  return blueprint_->stage_with_options(stage).options;
}

void Graph::set_options(std::string_view stage, StageOptions options) {
  blueprint_->set_options(stage, std::move(options));
}

}  // namespace seda
