#pragma once

#include <optional>

#include "seda/controller/controller.hpp"

namespace seda {

// The default controller. It grows a pool while events wait, CPU is free and growth pays.
// A seed makes the timing of its probes repeatable.
ControllerFactory adaptive(std::optional<unsigned> seed = {});

}  // namespace seda
