#pragma once

#include <string>

#include "seda/stages/detail/tap.hpp"

namespace seda::monitor {

// What each busy worker is doing, as text for people. Workers with the same stack are listed
// together.
std::string stacks_text(const detail::Tap& tap);

}  // namespace seda::monitor
