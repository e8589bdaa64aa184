#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands.hpp"

namespace seda::cli {

std::string overview(std::string_view program, const std::vector<Command>& commands);
std::string help(std::string_view program, const Command& command);

// seda(1), in roff.
std::string manual(const std::vector<Command>& commands);

}  // namespace seda::cli
