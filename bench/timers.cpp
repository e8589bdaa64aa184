#include <format>
#include <random>
#include <seda/seda.hpp>

#include "harness.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

// Sets the timers for random moments, cancels every other one and lets the rest fire.
// Small numbers are repeated, so that each figure covers a million timers.
double cpu_ns_per_timer(std::size_t pending) {
  using namespace std::chrono_literals;
  std::minstd_rand random{1};
  const seda::Duration spread = 500ns * pending;  // So that they fire at the same rate.
  const std::size_t repeats = 1'000'000 / pending;
  seda::Graph graph;
  const auto timers = graph.timers<int>("timers");
  std::atomic<std::size_t> fired = 0;
  std::size_t expected = 0;
  graph.sink("count", timers, seda::serial, [&](int) { ++fired; });
  const seda::Pipeline pipeline{std::move(graph)};
  std::vector<seda::Timer> set(pending);
  const double before = process_cpu_seconds();
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    const seda::TimePoint first = seda::after(2 * spread);
    for (seda::Timer& timer : set) {
      timer = timers.at(first + seda::Duration{random()} % spread, 0);
    }
    for (std::size_t i = 0; i < pending; ++i) {
      expected += i % 2 == 0 && set[i].cancel() ? 0U : 1U;
    }
    std::this_thread::sleep_until(first + spread);
    while (fired < expected) {
      std::this_thread::sleep_for(1ms);
    }
  }
  verify(fired == expected, "each timer fires once, unless it was cancelled");
  return (process_cpu_seconds() - before) * 1e9 / static_cast<double>(pending * repeats);
}

}  // namespace

void timers() {
  std::vector<Contender> contenders;
  for (const std::size_t pending : {10'000U, 100'000U, 1'000'000U}) {
    contenders.push_back({std::format("{} pending: CPU for each", pending),
                          [pending] { return cpu_ns_per_timer(pending); }});
  }
  const std::vector<double> costs = race(contenders);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    print_figure(contenders[i].name, costs[i], "ns");
  }
  print_at_most("the most pending / the fewest", costs.back() / costs.front(), 2, "x");
}

}  // namespace bench
