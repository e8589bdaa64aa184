#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "seda/config/registry.hpp"
#include "seda/stages/graph.hpp"

namespace seda::config {

// Looks up a variable for `${NAME}`.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;
std::optional<std::string> process_environment(const std::string& name);

// One item of a stage's `inputs`.
struct InputName {
  std::string stage;
  std::string output;  // Empty for the unnamed output.
  Mark mark;
};

struct DeclaredStage {
  std::string name;
  Mark mark;
  std::shared_ptr<const StageType> type;
  std::vector<InputName> inputs;
  Settings settings;
  bool has_reader = false;  // Whether a stage reads an output other than `failed`.
};

// A pipeline file that has passed every check.
class PipelineFile {
 public:
  // Each throws a ConfigError with every problem in the file. Neither touches any other file.
  // load() throws std::system_error if it cannot read this one.
  static PipelineFile load(const std::string& path, const Registry& registry = {},
                           const Environment& environment = process_environment);
  static PipelineFile parse(std::string_view bytes, const std::string& name,
                            const Registry& registry = {},
                            const Environment& environment = process_environment);

  // Sorted so that each stage comes after the stages that feed it.
  [[nodiscard]] const std::vector<DeclaredStage>& stages() const { return stages_; }
  [[nodiscard]] const PipelineOptions& options() const { return options_; }

  // What the environment gave for `${NAME}`. Any of it may be secret.
  [[nodiscard]] const std::vector<std::string>& variable_values() const { return variable_values_; }

  // Why the pipeline could not start right now, such as a missing input, as lines of
  // `file:line:column: message`. Touches nothing.
  [[nodiscard]] std::vector<std::string> obstacles() const;

  // Whether a stage, or the pipeline file itself, would be harmed by writing to `path`.
  [[nodiscard]] bool uses(const std::string& path) const;
  [[nodiscard]] bool writes_standard_output() const;

  // Opens the outputs and makes the graph. Throws std::runtime_error, and opens nothing if there
  // are obstacles.
  [[nodiscard]] Graph build() const;

  // The tuning that brings a pipeline built from `running` into line with this file. Throws a
  // ConfigError if the files differ in anything that cannot be tuned.
  [[nodiscard]] PipelineTuning changes_since(const PipelineFile& running) const;

 private:
  std::string name_;
  Node root_;
  std::vector<std::string> variable_values_;
  std::vector<DeclaredStage> stages_;
  std::vector<FileUse> files_;
  PipelineOptions options_;
};

}  // namespace seda::config
