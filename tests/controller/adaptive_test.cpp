#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "controller/plant.hpp"

namespace test {
namespace {

constexpr Work cpu{.cpu = 0.001};
constexpr Work mixed{.cpu = 0.0002, .sleep = 0.005};
constexpr Work slots{.sleep = 0.002, .slots = 8};
constexpr Work thrash{.sleep = 0.002, .thrash = 16};
constexpr Work blocking{.sleep = 0.01};

struct Best {
  double throughput = 0;
  double workers = 0;
};

Best best_fixed_pool(const Work& work, double cores) {
  Best best;
  for (int workers = 1; workers <= 256; ++workers) {
    if (const double rate = work.throughput(workers, cores); rate > best.throughput * 1.0001) {
      best = {rate, static_cast<double>(workers)};
    }
  }
  return best;
}

}  // namespace

TEST_CASE("a steady load is matched within half a second, on few threads, and then left alone") {
  for (const Work& work : {cpu, mixed, slots, thrash, blocking}) {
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
  for (Work work : {cpu, mixed, slots, thrash, blocking}) {
    for (const Noise noise : {Noise::exponential, Noise::heavy_tailed}) {
      work.noise = noise;
      const Best best = best_fixed_pool(work, 2);
      INFO("the best size is ", best.workers, ", the noise ", static_cast<int>(noise));
      Plant plant{{work}, 2, 2};
      plant.run(2);
      CHECK(plant.run(4) >= 0.9 * best.throughput);
      CHECK(plant.stage().workers <= 2 * best.workers + 1);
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
  for (const Work& work : {blocking, cpu, thrash, mixed}) {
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

TEST_CASE("randomly drawn plants converge, within their bounds") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    std::mt19937 random{seed};
    const auto between = [&](double least, double most) {
      return std::exp(std::uniform_real_distribution{std::log(least), std::log(most)}(random));
    };
    const double cores = std::floor(between(1, 257));
    // Before its first event ends, a slow stage grows blind, and one that thrashes is long in
    // recovering.
    const double service = between(0.005, seed % 4 == 2 ? 0.5 : 10);
    const double cpu_share = seed % 4 == 0 ? 1 : between(0.001, 0.5);
    const Work work{.cpu = service * cpu_share,
                    .sleep = service * (1 - cpu_share),
                    .slots = seed % 4 == 1 ? std::floor(between(1, 200)) : 0,
                    .thrash = seed % 4 == 2 ? between(2, 200) : 0,
                    .noise = seed % 3 == 0 ? Noise::exponential : Noise::none};
    const Best best = best_fixed_pool(work, cores);
    INFO("seed ", seed, ": ", cores, " cores, ", service, " s, best size ", best.workers);
    // Time is counted in events: a small pool needs longer to see as many.
    const double period =
        std::max({1.0, 30 * service, (work.noise == Noise::none ? 600 : 2000) / best.throughput});
    Plant plant{{work}, cores, seed};
    plant.run(2 * period);
    CHECK(plant.run(period) >= 0.85 * best.throughput);
    CHECK(plant.stage().workers <= 2 * best.workers + 2);
    CHECK(plant.stage().peak <= 256);
  }
}

}  // namespace test
