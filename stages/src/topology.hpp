#pragma once

#include <memory>
#include <set>
#include <vector>

#include "node.hpp"
#include "worker_node.hpp"

namespace seda::detail {

// The stages of a pipeline, wired together. Every list has each stage after those that feed it.
class Topology {
 public:
  Topology(Blueprint& blueprint, Host& host);

  [[nodiscard]] const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<WorkerNode*>& workers() const { return workers_; }

  // Whether events from some `failed` output can reach the stage.
  [[nodiscard]] bool serves_failed(const Node& node) const {
    return serving_failed_.contains(&node);
  }

  // The stages with workers that serve no `failed` output.
  [[nodiscard]] const std::vector<WorkerNode*>& main_line() const { return main_line_; }

 private:
  void add_worker_node(StagePlan plan, Host& host);

  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<WorkerNode*> workers_;
  std::vector<WorkerNode*> main_line_;
  std::set<const Node*> serving_failed_;
};

}  // namespace seda::detail
