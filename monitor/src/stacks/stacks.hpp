#pragma once

#include <string>

#include "seda/stages/detail/tap.hpp"

namespace seda::monitor {

// What each worker that is not idle is doing, for people. Those with the same stack are listed
// together.
std::string stacks_text(const detail::Tap& tap);

}  // namespace seda::monitor
