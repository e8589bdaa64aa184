#pragma once

#include "seda/controller/controller.hpp"

namespace seda {

// The default controller. It grows a pool while events wait, CPU is free and growth pays.
ControllerFactory adaptive();

}  // namespace seda
