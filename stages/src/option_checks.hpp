#pragma once

#include <string_view>

#include "seda/stages/detail/handler.hpp"
#include "seda/stages/options.hpp"

namespace seda::detail {

inline bool has_one_worker(Mode mode) { return mode == Mode::serial || mode == Mode::dedicated; }

// Each throws GraphError, naming the stage.
void check_workers(std::string_view stage, Mode mode, Workers workers);
void check_options(std::string_view stage, Mode mode, const StageOptions& options);
void check_retry(std::string_view stage, std::string_view option,
                 const std::optional<Retry>& retry);
void check_handler(std::string_view stage, const Handler& handler, const StageOptions& options);

}  // namespace seda::detail
