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

// The controller of the SEDA paper. At each interval, it adds one worker if more than `threshold`
// events wait. The pool shrinks only as idle threads retire.
ControllerFactory queue_depth(QueueDepthOptions options = {});

// The controller of the .NET thread pool. It varies the size in a square wave, and moves the size
// up or down by how the throughput responds. It also adds a worker whenever events wait and none
// has ended for half a second.
ControllerFactory hill_climbing(std::optional<unsigned> seed = {});

}  // namespace seda
