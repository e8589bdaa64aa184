#pragma once

#include <stop_token>

#include "seda/scheduler/os/wakeup.hpp"

namespace seda::scheduler {

// False if a stop was requested first.
inline bool sleep_until(TimePoint time, const std::stop_token& stop) {
  Wakeup wakeup;
  const std::stop_callback on_stop{stop, [&wakeup] { wakeup.notify(); }};
  return !wakeup.wait_until(time);
}

}  // namespace seda::scheduler
