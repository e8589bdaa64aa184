#include "seda/scheduler/time/running_clock.hpp"

#include "support/pipelines.hpp"

namespace test {

TEST_CASE("the running clock stands still while a beat is overdue, and only then") {
  const seda::TimePoint start{1h};
  seda::scheduler::RunningClock clock{[] { return seda::Duration{}; }};
  CHECK(clock.at(start) == start);
  clock.beat(start, 50ms);
  CHECK(clock.at(start + 40ms) == start + 40ms);
  CHECK(clock.at(start + 10s) == start + 50ms);
  clock.beat(start + 10s, 50ms);
  CHECK(clock.at(start + 10s + 10ms) == start + 60ms);
  clock.beat(start + 10s + 10ms, seda::Duration::max());
  CHECK(clock.paused(start + 5h) == 10s - 50ms);
}

TEST_CASE("the running clock goes on while a beat is overdue because the process is busy") {
  const seda::TimePoint start{1h};
  seda::Duration has_run = 7s;
  seda::scheduler::RunningClock clock{[&] { return has_run; }};
  clock.beat(start, 50ms);
  has_run += 1s;
  CHECK(clock.at(start + 1s) == start + 1s);
  CHECK(clock.at(start + 10s) == start + 1s + 50ms);
  clock.beat(start + 10s, 50ms);
  CHECK(clock.at(start + 20s) == start + 1s + 100ms);
}

}  // namespace test
