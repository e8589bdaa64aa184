#pragma once

#include <stop_token>

#include "seda/scheduler/time/clock.hpp"

namespace seda {

// Says when an event, and all that is made from it, is no longer wanted. From then on no handler
// begins the event, and the stop token of a handler that has it fires.
struct Terms {
  std::stop_token stop{};      // The event counts as dropped.
  TimePoint deadline = never;  // The event fails.
};

}  // namespace seda
