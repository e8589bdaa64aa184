#include "seda/controller/verdict.hpp"

#include <doctest/doctest.h>

namespace test {

using seda::Verdict;

TEST_CASE("a verdict says what limits a stage") {
  // Four workers on two cores for a second, with events waiting.
  const auto verdict = [](seda::WorkerTime time, bool at_knee = false) {
    return seda::controller::judge({.interval = 1,
                                    .completed = 10,
                                    .time = time,
                                    .backlog = 100,
                                    .workers = 4,
                                    .max_workers = 4,
                                    .cores = 2},
                                   at_knee, 10);
  };
  CHECK(seda::controller::judge({.interval = 1}, false, 10) == Verdict::idle);
  CHECK(verdict({.idle = 3, .blocked = 1}) == Verdict::keeping_up);
  CHECK(verdict({.on_cpu = 2, .awaiting_cpu = 2}) == Verdict::cpu_bound);
  CHECK(verdict({.on_cpu = 0.1, .blocked = 3.9}) == Verdict::starved);
  CHECK(verdict({.on_cpu = 0.1, .blocked = 3.9}, true) == Verdict::contended);
  CHECK(verdict({.on_cpu = 1, .downstream = 3}) == Verdict::backpressured);
  CHECK(seda::controller::judge(
            {.interval = 1, .time = {.blocked = 1}, .in_flight = 1, .oldest_in_flight = 60}, false,
            10) == Verdict::stuck);
}

TEST_CASE("the prevailing verdict is the one that held longest while there was work") {
  seda::controller::VerdictHistory history;
  history.add(Verdict::idle, 100);
  CHECK(history.prevailing() == Verdict::idle);
  history.add(Verdict::cpu_bound, 2);
  history.add(Verdict::keeping_up, 1);
  CHECK(history.prevailing() == Verdict::cpu_bound);
}

}  // namespace test
