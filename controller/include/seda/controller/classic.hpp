#pragma once

// Two well-known controllers, for those who want their behaviour or a comparison with it.

#include <chrono>
#include <cstddef>
#include <optional>

#include "seda/controller/controller.hpp"

namespace seda {

struct QueueDepthOptions {
  std::size_t threshold = 100;
  std::chrono::duration<double> interval = std::chrono::seconds{1};
};

// That of the SEDA paper: at each interval, it adds one worker if more than `threshold` events
// wait. The pool shrinks only as idle threads retire.
ControllerFactory queue_depth(QueueDepthOptions options = {});

// That of the .NET thread pool: it lays a square wave over the size and follows the wave's echo in
// the throughput. It also adds a worker whenever none has taken an event for half a second.
ControllerFactory hill_climbing(std::optional<unsigned> seed = {});

}  // namespace seda
