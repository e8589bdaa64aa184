#pragma once

#include "seda/monitor/address.hpp"

namespace seda::cli {

// `seda top` and `seda stacks`. Each throws std::runtime_error if there is no pipeline at the
// address.
void top(const monitor::Address& address);
void stacks(const monitor::Address& address);

}  // namespace seda::cli
