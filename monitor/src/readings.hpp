#pragma once

// Helpers that the monitor's outputs share for reading a report.

#include <array>
#include <utility>

#include "seda/stages/report.hpp"

namespace seda::monitor {

inline constexpr auto time_parts = std::to_array<std::pair<const char*, double WorkerTime::*>>(
    {{"idle", &WorkerTime::idle},
     {"on_cpu", &WorkerTime::on_cpu},
     {"awaiting_cpu", &WorkerTime::awaiting_cpu},
     {"blocked", &WorkerTime::blocked},
     {"downstream", &WorkerTime::downstream}});

// A report that has no stages stands for the start, when every count was zero.
inline const StageReport& stage_in(const Report& report, std::size_t stage) {
  static const StageReport at_start;
  return report.stages.empty() ? at_start : report.stages[stage];
}

// A source or an input has no queue, and so no room.
inline QueueOptions room_of(const StageReport& stage) {
  return stage.inputs.empty() ? QueueOptions{.capacity = 0, .max_bytes = 0} : stage.queue;
}

}  // namespace seda::monitor
