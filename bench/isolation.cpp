// What stages do to one another, and what a stage does under overload.

#include <sys/syscall.h>

#include <atomic>
#include <cmath>
#include <condition_variable>
#include <format>
#include <future>
#include <mutex>
#include <seda/seda.hpp>
#include <thread>

#include "harness.hpp"
#include "seda/config/isolate.hpp"
#include "seda/scheduler/os/time_slice.hpp"
#include "support/scarcity.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using seda::Clock;
using seda::TimePoint;

void add_flooded(seda::Graph& graph, const std::string& name,
                 const std::function<void(std::stop_token)>& work,
                 const seda::StageOptions& options = {}) {
  graph.sink(
      name, add_flood(graph, name + " flood"), seda::parallel,
      [work](int, std::stop_token stop) { work(std::move(stop)); }, options);
}

// The CPU that each stage uses while `activity` runs, in cores.
std::vector<double> cores_used(const seda::Pipeline& pipeline,
                               const std::vector<std::string>& stages,
                               const std::function<void()>& activity) {
  const seda::Report before = pipeline.report();
  const double seconds = seconds_of(activity);
  const seda::Report after = pipeline.report();
  std::vector<double> cores;
  cores.reserve(stages.size());
  for (const std::string& stage : stages) {
    cores.push_back((after.stage(stage).time.on_cpu - before.stage(stage).time.on_cpu) / seconds);
  }
  return cores;
}

// How far a measurement has come.
struct Course {
  std::atomic<bool> turned = false;  // After a second.
  std::atomic<bool> over = false;
};

struct Neighbour {
  const char* name;
  std::function<void(seda::Graph&, const Course&)> add;  // As the stage "neighbour".
};

Neighbour working(const char* name, void (*work)(std::stop_token, const Course&),
                  const seda::StageOptions& options = {}) {
  return {name, [=](seda::Graph& graph, const Course& course) {
            add_flooded(
                graph, "neighbour",
                [work, &course](std::stop_token stop) { work(std::move(stop), course); }, options);
          }};
}

void add_crasher(seda::Graph& graph, const Course&) {
  using seda::Record;
  const auto records =
      graph.stage("records", add_flood(graph, "flood"), seda::serial, [](int) { return Record{}; });
  graph.ignore(graph.stage<Record>("neighbour", records, seda::parallel, seda::Isolated{{"crash"}},
                                   seda::builtin::Children::stage_options()));
}

struct Harm {
  double p99_us;
  double share_of_spare_cpu;
};

// The victim gets 1,000 events a second, each 0.3 ms of CPU.
Harm measure_beside(const Neighbour& neighbour) {
  constexpr std::size_t events = 1000;
  seda::Graph graph;
  const auto input = graph.input<TimePoint>("input");
  const auto done = graph.stage("victim", input, seda::parallel, [](TimePoint sent) {
    burn(300us);
    return seda::to_seconds(Clock::now() - sent) * 1e6;
  });
  std::vector<double> latencies;
  graph.sink("record", done, seda::serial, [&](double latency) { latencies.push_back(latency); });
  Course course;
  if (neighbour.add) {
    neighbour.add(graph, course);
  }
  seda::Pipeline pipeline{std::move(graph), quiet()};
  // This thread stands for the outside world. If it were kept waiting, it would send in bursts.
  seda::scheduler::use_time_slice(seda::scheduler::TimeSlice::brief);
  const auto send_for_a_second = [&] {
    send_paced(events, events, [&](std::size_t) { input.send(Clock::now()); });
  };
  send_for_a_second();
  course.turned = true;
  send_for_a_second();
  const auto cores =
      cores_used(pipeline, {"victim", neighbour.add ? "neighbour" : "victim"}, send_for_a_second);
  while (pipeline.report().stage("record").completed < 3 * events) {
    std::this_thread::sleep_for(1ms);
  }
  course.over = true;
  pipeline.abandon(10s);
  pipeline.wait();
  seda::scheduler::use_time_slice(seda::scheduler::TimeSlice::usual);
  return {quantile({latencies.end() - events, latencies.end()}, 0.99),
          cores[1] / (static_cast<double>(core_count()) - cores[0])};
}

// As on a kernel that offers no choice of time slice. The ban ends with the thread that asks for
// it.
Harm measure_without_slices(const Neighbour& neighbour) {
  const auto measure = [&] {
    verify(test::forbid_system_call(SYS_sched_setattr), "time slices can be withheld");
    return measure_beside(neighbour);
  };
  return std::async(std::launch::async, measure).get();
}

void spin_to_the_end(std::stop_token, const Course& course) {
  while (!course.over) {
  }
}

void block_until_stopped(std::stop_token stop, const Course&) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait(lock, std::move(stop), [] { return false; });
}

}  // namespace

void neighbour() {
  const std::vector<Neighbour> neighbours{
      {"alone", {}},
      working("burns CPU", [](std::stop_token, const Course&) { burn(1ms); }),
      working("blocks for ever", block_until_stopped),
      working("throws", [](std::stop_token, const Course&) { throw std::runtime_error{"always"}; }),
      working("floods its queue",
              [](std::stop_token, const Course&) { std::this_thread::sleep_for(10ms); },
              {.queue = {.when_full = seda::WhenFull::drop_newest}}),
      working("turned from blocking to CPU",
              [](std::stop_token, const Course& course) {
                course.turned ? burn(1ms) : std::this_thread::sleep_for(10ms);
              }),
      working("spins for ever under a timeout", spin_to_the_end, {.timeout = 100ms}),
      {"crashes on every event", add_crasher},
  };
  std::vector<double> spare_shares;
  std::vector<Contender> contenders;
  contenders.reserve(neighbours.size());
  for (const Neighbour& other : neighbours) {
    contenders.push_back({other.name, [&] {
                            const Harm harm = measure_beside(other);
                            if (&other == &neighbours[1]) {
                              spare_shares.push_back(harm.share_of_spare_cpu);
                            }
                            return harm.p99_us;
                          }});
  }
  contenders.push_back({"no slices", [&] { return measure_without_slices(neighbours[1]).p99_us; }});
  const std::vector<double> p99 = race(contenders);
  print_figure("victim's p99 alone", p99[0], "us");
  for (std::size_t i = 1; i < neighbours.size(); ++i) {
    print_at_most(std::format("beside one that {}", neighbours[i].name), p99[i] / p99[0], 2, "x");
  }
  print_figure("beside one that burns CPU, with no time slices", p99.back() / p99[0], "x");
  print_at_least("the burner's share of the spare CPU", median(spare_shares), 0.9, "");
}

void shares() {
  const auto ratio = [] {
    seda::Graph graph;
    add_flooded(graph, "heavy", [](std::stop_token) { burn(1ms); }, {.weight = 3});
    add_flooded(graph, "light", [](std::stop_token) { burn(1ms); });
    seda::Pipeline pipeline{std::move(graph), quiet()};
    std::this_thread::sleep_for(500ms);
    const auto cores =
        cores_used(pipeline, {"heavy", "light"}, [] { std::this_thread::sleep_for(1500ms); });
    pipeline.abandon(10s);
    return cores[0] / cores[1];
  };
  const double measured = race({{"shares", ratio}}).front();
  print_figure("CPU of weight 3 / CPU of weight 1", measured, "x");
  print_at_most("distance from 3", 100 * std::abs((measured / 3) - 1), 15, "%");
}

void overload() {
  const auto handler = [](int) { std::this_thread::sleep_for(4ms); };
  const auto run = [&](std::size_t per_second, std::optional<seda::Duration> target) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    graph.sink("stage", input, seda::parallel, handler,
               {.workers = {1, 8}, .latency_target = target});
    seda::Pipeline pipeline{std::move(graph), quiet()};
    const double seconds = seconds_of([&] {
      send_paced(2 * per_second, static_cast<double>(per_second),
                 [&](std::size_t) { std::ignore = input.try_send(0); });
    });
    const seda::StageReport stage = pipeline.report().stage("stage");
    pipeline.abandon(10s);
    return std::pair{static_cast<double>(stage.completed) / seconds,
                     seda::to_seconds(stage.wait_p99)};
  };
  std::vector<double> waits;
  const auto goodput = [&] {
    const auto [rate, wait] = run(20'000, 50ms);
    waits.push_back(wait);
    return rate;
  };
  const std::vector<double> rates =
      race({{"capacity", [&] { return run(20'000, std::nullopt).first; }}, {"goodput", goodput}});
  print_figure("capacity", rates[0], "/s");
  print_at_least("goodput / capacity", rates[1] / rates[0], 0.9, "x");
  print_at_most("p99 wait / latency_target", median(waits) / 0.05, 2, "x");
}

}  // namespace bench
