#pragma once

// The options that belong to no single type of stage.

#include <any>
#include <string_view>

#include "seda/config/pipeline_file.hpp"

namespace seda::config {

const Options& top_level_options();

// The options of every stage that has inputs.
const Options& shared_options();

// The options of a source that may restart.
const Options& source_options();

// `type`, the type's own, and the shared ones if they apply.
Options all_options(const StageType& type);

// Empty if the option has no default.
std::any parse_default(const Option& option);

// The items of `inputs`.
std::vector<InputName> parse_inputs(const Node& node);

// These translate a stage's settings for the engine. The first two throw if the settings conflict.
void check_with_engine(const DeclaredStage& stage);
bool is_isolated(const StageType& type, const Settings& settings);
StageOptions stage_options_of(const StageType& type, const Settings& settings);

// Changes the options that the top level of a file gives, and leaves the others.
void apply(const Settings& settings, PipelineOptions& options);

}  // namespace seda::config
