#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "seda/stages/report.hpp"

namespace seda::monitor {

struct Count {
  const char* name;
  std::uint64_t StageReport::* member;
};

// The counts of events that every form of a report shows, under these names.
inline constexpr auto counts = std::to_array<Count>({{"received", &StageReport::received},
                                                     {"completed", &StageReport::completed},
                                                     {"failed", &StageReport::failed},
                                                     {"dropped", &StageReport::dropped},
                                                     {"abandoned", &StageReport::abandoned},
                                                     {"deferred", &StageReport::deferred},
                                                     {"held", &StageReport::held},
                                                     {"emitted", &StageReport::emitted},
                                                     {"retried", &StageReport::retried},
                                                     {"timed_out", &StageReport::timed_out},
                                                     {"rejected", &StageReport::rejected},
                                                     {"skipped", &StageReport::skipped}});

// One line of JSON. The `recent` figures cover the time since `earlier`, or else since the start.
std::string status_json(const Report& report, const Report& earlier = {});

// In Prometheus's text format.
std::string metrics_text(const Report& report);

}  // namespace seda::monitor
