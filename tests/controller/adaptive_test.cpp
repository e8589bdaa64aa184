#include <doctest/doctest.h>

#include "plant.hpp"

namespace test {
namespace {

constexpr Work computing{.cpu = 0.001};
constexpr Work mixed{.cpu = 0.0002, .sleep = 0.005};
constexpr Work slots{.sleep = 0.002, .slots = 8};
constexpr Work thrash{.sleep = 0.002, .thrash = 16};
constexpr Work blocking{.sleep = 0.01};

}  // namespace

TEST_CASE("a steady load is matched within half a second, on few threads, and then left alone") {
  for (const Work& work : {computing, mixed, slots, thrash, blocking}) {
    const Best best = best_fixed_pool(work, 2);
    INFO("the best size is ", best.workers);
    Plant plant{{work}, 2, 1};
    plant.run(0.5);
    CHECK(plant.run(1) >= 0.95 * best.throughput);
    CHECK(plant.stage().workers <= 1.5 * best.workers + 1);
    plant.stage().resizes = 0;
    CHECK(plant.run(15) >= 0.95 * best.throughput);
    CHECK(plant.stage().resizes <= 12);
  }
}

TEST_CASE("noisy service times are matched within two seconds") {
  for (Work work : {computing, mixed, slots, thrash, blocking}) {
    for (const Noise noise : {Noise::exponential, Noise::heavy_tailed}) {
      work.noise = noise;
      const Best best = best_fixed_pool(work, 2);
      INFO("the best size is ", best.workers, ", the noise ", static_cast<int>(noise));
      Plant plant{{work}, 2, 2};
      plant.run(2);
      CHECK(plant.run(4) >= 0.9 * best.throughput);
      CHECK(plant.stage().workers <= 1.5 * best.workers + 1);
    }
  }
}

TEST_CASE("a chain runs at the best rate of its stages") {
  for (const Work& work : {slots, thrash, blocking}) {
    Plant plant{{work, work, work}, 2, 3};
    plant.run(2);
    CHECK(plant.run(1) >= 0.9 * best_fixed_pool(work, 2).throughput);
  }
}

TEST_CASE("the pool follows a handler that changes its nature") {
  Plant plant{{blocking}, 2, 4};
  for (const Work& work : {blocking, computing, thrash, mixed}) {
    plant.stage().work = work;
    const Best best = best_fixed_pool(work, 2);
    INFO("the best size is ", best.workers);
    CHECK(plant.run(5) >= 0.9 * best.throughput);
    CHECK(plant.stage().workers <= 1.5 * best.workers + 1);
  }
}

TEST_CASE("a surge is caught up with quickly, and with no more threads than it needs") {
  Plant plant{{blocking}, 2, 5};
  plant.run(0.25, 5000);
  CHECK(plant.stage().backlog < 70);
  plant.stage().resizes = 0;
  plant.run(5, 5000);
  CHECK(plant.stage().peak <= 80);
  CHECK(plant.stage().resizes == 0);
}

TEST_CASE("a pool stays small where more workers cannot help") {
  SUBCASE("behind a lock") {
    Plant plant{{{.sleep = 0.002, .slots = 1}}, 2, 6};
    plant.run(10);
    CHECK(plant.stage().peak <= 4);
    CHECK(plant.stage().workers <= 2);
    CHECK(plant.stage().controller->at_knee());
  }
  SUBCASE("behind a slow stage") {
    Plant plant{{blocking, {.sleep = 0.005, .slots = 1}}, 2, 7};
    plant.run(5);
    CHECK(plant.stage().workers <= 6);
  }
  SUBCASE("where the extra events only fail, and fast") {
    Plant plant{{{.sleep = 0.01, .fails_above = 10}}, 2, 8};
    plant.run(5);
    CHECK(plant.stage().workers <= 16);
  }
}

TEST_CASE("a probe finds capacity that has been added") {
  Plant plant{{slots}, 2, 9};
  plant.run(1);
  plant.stage().work.slots = 40;
  plant.run(4);
  CHECK(plant.run(1) >= 0.95 * 40 / slots.sleep);
}

TEST_CASE("a diamond runs at the best rate of its narrower branch") {
  Plant plant{{.parts = {{blocking}, {slots, {0}}, {blocking, {0}}, {blocking, {1, 2}}}}};
  plant.run(4);
  CHECK(plant.run(2) >= 0.9 * 2 * best_fixed_pool(slots, 2).throughput);
  CHECK(plant.stage(1).workers <= 13);
}

TEST_CASE("bursts are each caught up with, and the pool does not swing between them") {
  Plant plant{{blocking}, 2, 10};
  for (int burst = 0; burst < 20; ++burst) {
    plant.stage().resizes = 0;
    plant.run(0.3, 8000);
    CHECK(plant.stage().backlog < 200);
    plant.run(1.5, 50);
    CHECK(plant.stage().backlog < 2);
    CHECK((burst < 2 || plant.stage().resizes == 0));
  }
  CHECK(plant.stage().peak <= 130);
}

TEST_CASE("a pool that turns to burning CPU sheds its workers within a few ticks") {
  for (const bool schedstat : {true, false}) {
    Plant plant{{.parts = {{blocking}}, .schedstat = schedstat}};
    plant.run(1);
    REQUIRE(plant.stage().workers == 256);
    plant.stage().work = computing;
    plant.run(0.08);
    CHECK(plant.stage().workers <= 4);
    plant.stage().peak = 0;
    plant.run(5);
    CHECK(plant.stage().peak <= 4);
  }
}

TEST_CASE("without schedstat, a steady load is still matched within half a second") {
  for (const Work& work : {computing, mixed, slots, thrash, blocking}) {
    const Best best = best_fixed_pool(work, 2);
    INFO("the best size is ", best.workers);
    Plant plant{{.parts = {{work}}, .schedstat = false}};
    plant.run(0.5);
    CHECK(plant.run(5) >= 0.95 * best.throughput);
    CHECK(plant.stage().workers <= 1.5 * best.workers + 1);
  }
}

}  // namespace test
