// What a stage costs when there are many.

#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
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
    stream = graph.stage(std::format("stage{}", i), stream, seda::parallel,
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

double supervisor_cpu_seconds() {
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    double nanoseconds = 0;
    if (std::ifstream{task.path() / "comm"} >> name && name == "seda-supervisor" &&
        std::ifstream{task.path() / "schedstat"} >> nanoseconds) {
      return nanoseconds / 1e9;
    }
  }
  throw std::runtime_error{"the kernel does not tell the supervisor's CPU time"};
}

// In percent of a core, once 50 stages have settled. A `pause` of zero makes a flood.
double supervisor_load(void (*work)(), seda::Duration pause) {
  seda::Graph graph;
  seda::Stream<int> stream = graph.source<int>("source", [=](auto& emit, std::stop_token stop) {
    for (auto due = seda::Clock::now(); !stop.stop_requested(); due += pause) {
      emit(0);
      if (pause > 0s) {
        std::this_thread::sleep_until(due);
      }
    }
  });
  for (int i = 0; i < 50; ++i) {
    stream = graph.stage(std::format("stage{}", i), stream, seda::parallel, [work](int event) {
      work();
      return event;
    });
  }
  graph.ignore(stream);
  seda::Pipeline pipeline{std::move(graph), quiet()};
  std::this_thread::sleep_for(3s);
  const double before = supervisor_cpu_seconds();
  const double seconds = seconds_of([] { std::this_thread::sleep_for(2s); });
  const double used = supervisor_cpu_seconds() - before;
  verify(pipeline.report().stage("stage49").completed > 0, "every stage is busy");
  pipeline.abandon(10s);
  return 100 * used / seconds;
}

}  // namespace

void supervisor() {
  const std::vector<Contender> loads{
      {"a flood of empty events", [] { return supervisor_load([] {}, 0s); }},
      {"a flood of 10 us events", [] { return supervisor_load([] { burn(10us); }, 0s); }},
      {"1,000 a second, asleep 10 ms",
       [] { return supervisor_load([] { std::this_thread::sleep_for(10ms); }, 1ms); }},
  };
  const std::vector<double> percents = race(loads);
  for (std::size_t i = 0; i < loads.size(); ++i) {
    print_at_most("50 stages, " + loads[i].name, percents[i], 1, "% core");
  }
}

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
      const std::string name = std::format("{} stages, {} events", stages, events);
      print_figure(name + ": per event and hop", costs.emplace_back(median(times)), "ns");
      print_figure(name + ": memory", median(peaks), "MiB");
    }
  }
  print_at_most("dearest / cheapest hop", std::ranges::max(costs) / std::ranges::min(costs), 2,
                "x");
}

}  // namespace bench
