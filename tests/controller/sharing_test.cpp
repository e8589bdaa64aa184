#include "seda/controller/sharing.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "plant.hpp"
#include "seda/controller/admission.hpp"
#include "seda/controller/sample_scheduler.hpp"

namespace test {

using namespace seda::controller;

TEST_CASE("cores are shared by weight, and what is unused is lent") {
  const auto shares = [](const std::vector<Claimant>& claimants) {
    const Division division{8, claimants};
    std::vector<double> result(claimants.size());
    std::ranges::transform(claimants, result.begin(), [&](auto c) { return division.share(c); });
    return result;
  };
  CHECK(shares({{3, 100}, {1, 100}}) == std::vector<double>{6, 2});
  CHECK(shares({{1, 100}, {1, 1}}) == std::vector<double>{7, 4});
  CHECK(shares({{1, 2}, {1, 1}}) == std::vector<double>{7, 6});
}

TEST_CASE("pausing holds a stage to a fraction of a core") {
  CpuAccount account;
  double used = 0;
  bool paused = false;
  for (int tick = 0; tick < 1000; ++tick) {
    const double cpu = paused ? 0 : 0.01;
    used += cpu;
    paused = account.over_budget({.interval = 0.01, .time = {.on_cpu = cpu}}, 0.3);
  }
  CHECK(used == doctest::Approx(3).epsilon(0.01));
}

TEST_CASE("CPU-bound stages get the cores by their weights, and leave none unused") {
  for (const double cores : {1, 2, 8, 64}) {
    INFO(cores, " cores");
    Plant plant{{.parts = {{{.cpu = 0.002}, {}, 3}, {{.cpu = 0.002}}}, .cores = cores}};
    plant.run(1);
    plant.run(3);
    const double heavier = plant.stage(0).cores_used;
    const double lighter = plant.stage(1).cores_used;
    CHECK(heavier / lighter > 3 * 0.85);
    CHECK(heavier / lighter < 3 * 1.15);
    CHECK(heavier + lighter >= 0.95 * cores);
  }
}

TEST_CASE("stages that all want more threads get equal parts of max_threads") {
  Plant plant{{.parts = {{{.sleep = 1}}, {{.sleep = 0.01}}}, .max_threads = 100}};
  plant.run(10);
  CHECK(plant.stage(0).workers == 50);
  CHECK(plant.stage(1).workers == 50);
}

TEST_CASE("a light stage keeps a spare worker only beside a stage that is short of CPU") {
  ResourceAllocator allocator{2, 100};
  allocator.add_stage(1, 1);
  allocator.add_stage(1, 1);
  const auto least_beside = [&](const seda::Sample& neighbour) {
    seda::Sample light{.interval = 1, .offered = 1000, .time = {.on_cpu = 0.3}, .max_workers = 8};
    allocator.observe(0, light);
    allocator.observe(1, neighbour);
    allocator.divide();
    allocator.apply(0, light);
    return light.min_workers;
  };
  CHECK(least_beside({.interval = 1, .time = {.blocked = 1}, .backlog = 99, .max_workers = 8}) ==
        1);
  CHECK(least_beside({.interval = 1, .time = {.on_cpu = 1}, .backlog = 99, .max_workers = 8}) == 2);
  CHECK(allocator.cpu_profile(0) == CpuProfile::light);
  CHECK(allocator.cpu_profile(1) == CpuProfile::backlogged);
  allocator.divide();
  CHECK(allocator.cpu_profile(1) == CpuProfile::hogging);
}

TEST_CASE("busy stages take turns at being sampled, and a pressing one need not wait") {
  SampleScheduler sample_scheduler;
  std::vector needs(200, SampleScheduler::Need::routine);
  needs[7] = SampleScheduler::Need::none;
  needs[150] = SampleScheduler::Need::pressing;
  std::vector<int> samples(needs.size());
  for (int tick = 0; tick < 25; ++tick) {
    for (const std::size_t stage : sample_scheduler.choose(needs)) {
      ++samples[stage];
    }
  }
  CHECK(samples[150] == 25);
  CHECK(samples[7] == 0);
  CHECK(std::ranges::count(samples, 0) == 1);

  std::ranges::fill(needs, SampleScheduler::Need::pressing);
  for (int tick = 0; tick < 10; ++tick) {
    sample_scheduler.choose(needs);
  }
  CHECK(sample_scheduler.choose(needs).size() < 10);
}

TEST_CASE("admission lets in what can be served within the target, and nothing during a stall") {
  constexpr double any_rate = std::numeric_limits<double>::infinity();
  Admission admission{0.05};
  seda::Sample sample{
      .interval = 0.01, .time = {.blocked = 0.04}, .backlog = 50, .in_flight = 4, .workers = 4};
  CHECK(admission.limit(sample, any_rate) == std::nullopt);
  sample.completed = 20;
  for (int tick = 0; tick < 20; ++tick) {
    admission.limit(sample, any_rate);
  }
  CHECK(admission.limit(sample, any_rate).value_or(0) == doctest::Approx(100).epsilon(0.01));
  sample.completed = 0;
  for (int tick = 0; tick < 5; ++tick) {
    admission.limit(sample, any_rate);
  }
  CHECK(admission.limit(sample, any_rate) == 0);
}

TEST_CASE("admission does not judge a long target by one slow tick") {
  Admission admission{10};
  seda::Sample sample{
      .interval = 0.01, .completed = 10'000, .time = {.on_cpu = 0.01}, .workers = 1};
  for (int tick = 0; tick < 100; ++tick) {
    admission.limit(sample, 1e9);
  }
  sample.completed = 100;
  CHECK(admission.limit(sample, 1e9).value_or(0) == doctest::Approx(1e7).epsilon(0.05));
}

}  // namespace test
