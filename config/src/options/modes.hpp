#pragma once

#include "seda/config/stage_type.hpp"

namespace seda::config {

// The options that choose the mode of a stage.
const Options& mode_options();

// Throws a ConfigError if they make no sense together.
seda::detail::Discipline discipline_of(const StageType& type, const Settings& settings);

}  // namespace seda::config
