#pragma once

#include <optional>
#include <string>
#include <vector>

#include "seda/config/pipeline_file.hpp"

namespace seda::config {

// A stage as far as it could be read. Checks skip the parts that are unknown because of an earlier
// problem.
struct Draft {
  DeclaredStage stage;
  bool inputs_known = false;
  std::optional<std::vector<std::string>> outputs{};  // All but `failed`. Unset if unknown.
};

// Calls each stage's StageType::adapt with the continuity of the sources upstream of it.
void spread_continuity(std::vector<Draft>& drafts, Problems& problems);

// Checks that every input exists, that every output is read and that there is no cycle.
// Returns the stages with each after those that feed it, and otherwise in the order given.
std::vector<DeclaredStage> wire(std::vector<Draft> drafts, Problems& problems);

}  // namespace seda::config
