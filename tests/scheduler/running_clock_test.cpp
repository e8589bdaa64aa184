#include "seda/scheduler/running_clock.hpp"

#include "support/pipelines.hpp"

namespace test {

TEST_CASE("the running clock stands still while a beat is overdue, and only then") {
  const seda::TimePoint start{1h};
  seda::scheduler::RunningClock clock;
  CHECK(clock.at(start) == start);
  clock.beat(start, 50ms);
  CHECK(clock.at(start + 40ms) == start + 40ms);
  CHECK(clock.at(start + 10s) == start + 50ms);
  clock.beat(start + 10s, 50ms);
  CHECK(clock.at(start + 10s + 10ms) == start + 60ms);
  clock.beat(start + 10s + 10ms, seda::Duration::max());
  CHECK(clock.paused(start + 5h) == 10s - 50ms);
}

}  // namespace test
