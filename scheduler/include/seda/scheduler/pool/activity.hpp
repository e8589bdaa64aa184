#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string_view>

#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// What a thread that is not idle is doing.
struct Activity {
  enum class State : std::uint8_t { busy, downstream, stuck };

  pid_t thread = 0;
  State state = State::busy;
  Duration time{};  // Since the thread began its current run.
};

constexpr std::string_view to_string(Activity::State state) {
  switch (state) {
    case Activity::State::downstream: return "downstream";
    case Activity::State::stuck: return "stuck";
    default: return "busy";
  }
}

}  // namespace seda::scheduler
