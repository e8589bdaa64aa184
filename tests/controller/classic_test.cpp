#include "seda/controller/classic.hpp"

#include <doctest/doctest.h>

#include "plant.hpp"

namespace test {

TEST_CASE("queue_depth adds one worker an interval while the queue is long") {
  Plant plant{{{.sleep = 0.01}}, 2, 1};
  plant.stage().controller = seda::queue_depth({.threshold = 10})();
  plant.run(3, 50);
  CHECK(plant.stage().workers == 1);
  plant.run(5.5);
  CHECK(plant.stage().workers == 6);
}

TEST_CASE("hill_climbing follows the slope of the throughput") {
  Plant plant{{{.sleep = 0.002, .thrash = 16}}, 2, 1};
  plant.stage().controller = seda::hill_climbing(1)();
  SUBCASE("up") {
    plant.run(60);
    CHECK(plant.stage().workers >= 6);
    CHECK(plant.stage().workers <= 20);
  }
  SUBCASE("down") {
    plant.stage().workers = 60;
    plant.run(120);
    CHECK(plant.stage().workers < 45);
  }
}

TEST_CASE("hill_climbing adds two workers a second while none takes an event") {
  Plant plant{{{.sleep = 1000}}, 2, 1};
  plant.stage().controller = seda::hill_climbing(1)();
  plant.run(5.3);
  CHECK(plant.stage().workers == 11);
}

}  // namespace test
