#pragma once

#include <string>
#include <vector>

#include "seda/stages/report.hpp"

namespace seda::monitor {

// Turns reports into log lines: one when a stage gets into trouble, and one when it recovers. Reads
// no clock. Not thread-safe.
class Alerts {
 public:
  // Returns the lines for the log. Causes are measured over the time since `earlier`.
  std::vector<std::string> observe(const Report& report, const Report& earlier);

 private:
  struct Condition {
    // True if the condition has changed for long enough to be logged.
    bool update(bool holds, Duration now, Duration delay_on, Duration delay_off);

    bool logged = false;
    Duration agreed_at{};  // When the condition was last seen to agree with `logged`.
  };

  struct Shedding {
    Condition condition;
    std::uint64_t count = 0;
  };

  struct Stage {
    Condition stuck;
    Condition starved;
    Condition breaker_open;
    Shedding dropping;
    Shedding rejecting;
  };

  std::vector<Stage> stages_;
};

}  // namespace seda::monitor
