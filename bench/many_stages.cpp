// What a stage costs when there are many.

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <seda/seda.hpp>
#include <thread>

#include "harness.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

// Adds `stages` stages in a row. Each but the last adds one to the event.
void add_chain(seda::Graph& graph, seda::Stream<std::uint64_t> stream, std::uint64_t stages,
               std::uint64_t& sum) {
  for (std::uint64_t i = 1; i < stages; ++i) {
    stream = graph.stage(fmt::format("stage{}", i), stream, seda::parallel,
                         [](std::uint64_t event) { return event + 1; });
  }
  graph.sink("sum", stream, seda::serial, [&sum](std::uint64_t event) { sum += event; });
}

double trimmed_resident_kib() {
  ::malloc_trim(0);
  return resident_kib();
}

struct Cost {
  double nanoseconds_per_hop;
  double peak_kib;
};

Cost run_chain(std::uint64_t stages, std::uint64_t events) {
  const double before = trimmed_resident_kib();
  seda::Graph graph;
  auto source = graph.source<std::uint64_t>("source", [events](auto& emit) {
    for (std::uint64_t i = 0; i < events; ++i) {
      emit(1);
    }
  });
  std::uint64_t sum = 0;
  add_chain(graph, source, stages, sum);
  double peak = before;
  const double seconds = seconds_of([&] {
    seda::Pipeline pipeline{std::move(graph)};
    do {
      peak = std::max(peak, resident_kib());
    } while (!pipeline.wait_for(5ms));
  });
  verify(sum == events * stages, "the sum is right");
  return {seconds * 1e9 / static_cast<double>(events * stages), peak - before};
}

}  // namespace

void idle() {
  constexpr std::uint64_t stages = 50;
  std::vector<double> cpu;
  std::vector<double> memory;
  for (int round = 0; round < rounds; ++round) {
    const double before = trimmed_resident_kib();
    seda::Graph graph;
    auto input = graph.input<std::uint64_t>("input");
    std::uint64_t sum = 0;
    add_chain(graph, input, stages, sum);
    seda::Pipeline pipeline{std::move(graph)};
    input.send(1);  // Every stage has then run once.
    std::this_thread::sleep_for(200ms);
    const double cpu_before = process_cpu_seconds();
    const double seconds = seconds_of([] { std::this_thread::sleep_for(2s); });
    cpu.push_back(100 * (process_cpu_seconds() - cpu_before) / seconds);
    memory.push_back((resident_kib() - before) / stages);
    pipeline.stop();
    verify(sum == stages, "the event arrives");
  }
  print_at_most("CPU of 50 idle stages", median(cpu), 0.1, "% core");
  print_at_most("resident memory per stage", median(memory), 200, "KiB");
}

void wide() {
  std::vector<double> costs;
  for (const std::uint64_t stages : {10U, 100U, 1000U}) {
    for (const std::uint64_t events : {1'000'000U, 10'000'000U}) {
      std::vector<double> times;
      std::vector<double> peaks;
      for (int round = 0; round < rounds; ++round) {
        const Cost cost = run_chain(stages, events);
        times.push_back(cost.nanoseconds_per_hop);
        peaks.push_back(cost.peak_kib / 1024);
      }
      const std::string name = fmt::format("{} stages, {} events", stages, events);
      print_figure(name + ": per event and hop", costs.emplace_back(median(times)), "ns");
      print_figure(name + ": memory", median(peaks), "MiB");
    }
  }
  print_at_most("dearest / cheapest hop", std::ranges::max(costs) / std::ranges::min(costs), 2,
                "x");
}

}  // namespace bench
