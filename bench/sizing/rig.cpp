#include "rig.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <print>
#include <thread>

#include "harness.hpp"
#include "seda/controller/classic.hpp"

namespace bench {

using namespace std::chrono_literals;

Rig::Rig(Shape shape, const seda::StageOptions& options) {
  seda::Graph graph;
  seda::Stream<int> stream = add_flood(graph, "flood");
  for (int i = 0; i < shape.stages; ++i) {
    last_ = std::format("stage{}", i);
    stream = graph.stage(last_, stream, seda::parallel,
                         std::ref(components_.emplace_back(shape.nature, shape.noise)), options);
  }
  graph.ignore(stream);
  pipeline_ = std::make_unique<seda::Pipeline>(std::move(graph), quiet());
}

Rig::~Rig() { pipeline_->abandon(10s); }

double Rig::rate_over(seda::Duration time) const {
  const std::uint64_t before = last().completed;
  const double seconds = seconds_of([&] { std::this_thread::sleep_for(time); });
  return static_cast<double>(last().completed - before) / seconds;
}

std::vector<std::size_t> promising_sizes(Rig::Shape shape) {
  constexpr auto sizes =
      std::to_array<std::size_t>({1, 2, 4, 8, 12, 16, 24, 32, 52, 64, 96, 128, 256});
  std::vector<Contender> pools;
  pools.reserve(sizes.size());
  for (const std::size_t size : sizes) {
    pools.push_back({std::to_string(size), [=] {
                       const Rig rig{shape, {.workers = size}};
                       std::this_thread::sleep_for(60ms);
                       return rig.rate_over(100ms);
                     }});
  }
  const std::vector<double> rates = race(pools);
  std::print("  fixed pools:");
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    std::print(" {}={:.0f}", sizes.at(i), rates[i]);
  }
  std::println(" /s");
  const auto knee =
      std::ranges::adjacent_find(rates, [](double a, double b) { return b < 1.1 * a; });
  const auto first = std::min(knee - rates.begin(), std::ssize(sizes) - 1);
  return {sizes.begin() + first, sizes.begin() + std::min(first + 3, std::ssize(sizes))};
}

std::size_t first_of_the_best(std::span<const double> rates) {
  const auto good = [best = std::ranges::max(rates)](double rate) { return rate >= 0.97 * best; };
  return static_cast<std::size_t>(std::ranges::find_if(rates, good) - rates.begin());
}

std::vector<Sizer> sizers() {
  return {{"adaptive", {}},
          {"queue_depth", seda::queue_depth()},
          {"hill_climbing", seda::hill_climbing()}};
}

}  // namespace bench
