#pragma once

// StageOptions as a file spells them.

#include <optional>
#include <string_view>

#include "seda/config/kinds.hpp"
#include "seda/stages/options.hpp"

namespace seda::config {

const Options& engine_options();

// Changes the options that the settings give, and leaves the others.
void apply(const Settings& settings, StageOptions& options);
bool is_dedicated(const Settings& settings);

Kind retry_kind();
std::optional<Retry> retry_of(const Settings& settings, std::string_view name);

}  // namespace seda::config
