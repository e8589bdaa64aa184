#include "seda/controller/sharing.hpp"

#include <doctest/doctest.h>

#include <limits>

#include "seda/controller/admission.hpp"

namespace test {

using namespace seda::controller;

TEST_CASE("cores are shared by weight, and what is unused is lent") {
  const auto shares = [](const std::vector<Claimant>& claimants) {
    return share_out(8, claimants);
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
    paused = account.overdrawn({.interval = 0.01, .time = {.on_cpu = cpu}}, 0.3);
  }
  CHECK(used == doctest::Approx(3).epsilon(0.01));
}

TEST_CASE("admission lets in what can be served within the target, and nothing during a stall") {
  Admission admission{0.05, std::numeric_limits<double>::infinity()};
  seda::Sample sample{
      .interval = 0.01, .time = {.blocked = 0.04}, .backlog = 50, .in_flight = 4, .workers = 4};
  CHECK(admission.limit(sample) == std::nullopt);
  sample.completed = 20;
  for (int tick = 0; tick < 20; ++tick) {
    admission.limit(sample);
  }
  CHECK(admission.limit(sample).value_or(0) == doctest::Approx(100).epsilon(0.01));
  sample.completed = 0;
  for (int tick = 0; tick < 5; ++tick) {
    admission.limit(sample);
  }
  CHECK(admission.limit(sample) == 0);
}

}  // namespace test
