#include <algorithm>
#include <format>
#include <seda/monitor/client.hpp>
#include <seda/monitor/monitor.hpp>
#include <seda/seda.hpp>
#include <thread>

#include "chart.hpp"
#include "relay_jobs.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

constexpr double seconds_per_run = 0.4;

template <class Work>
void add_steps_and_sum(seda::Graph& graph, seda::Stream<typename Work::Event> stream,
                       seda::Mode mode, std::uint64_t& sum,
                       const seda::StageOptions& options = {}) {
  using Event = Work::Event;
  for (const char* name : {"first", "second", "third"}) {
    stream = graph.stage(
        name, stream, mode, [](Event event) { return Work::step(std::move(event)); }, options);
  }
  graph.sink(
      "sum", stream, seda::serial, [&sum](const Event& event) { sum += Work::weigh(event); },
      options);
}

Relay seda_from_source(std::string name, seda::Mode mode, const seda::StageOptions& options = {}) {
  const auto run = [=]<class Work>(Work, std::uint64_t events, std::size_t) {
    seda::Graph graph;
    auto source = graph.source<typename Work::Event>("source", [events](auto& emit) {
      for (std::uint64_t i = 0; i < events; ++i) {
        emit(Work::make(i));
      }
    });
    alignas(64) std::uint64_t sum = 0;
    add_steps_and_sum<Work>(graph, source, mode, sum, options);
    verify(seda::Pipeline{std::move(graph)}.wait().ok(), "the report is ok");
    return sum;
  };
  return {std::move(name), "", {0}, for_any_job(run)};
}

Relay seda_from_senders(std::string name, std::size_t senders) {
  const auto run = [senders]<class Work>(Work, std::uint64_t events, std::size_t) {
    seda::Graph graph;
    auto input = graph.input<typename Work::Event>("input");
    alignas(64) std::uint64_t sum = 0;
    add_steps_and_sum<Work>(graph, input, seda::parallel, sum);
    seda::Pipeline pipeline{std::move(graph)};
    std::vector<std::jthread> threads;
    threads.reserve(senders);
    for (std::size_t first = 0; first < senders; ++first) {
      threads.emplace_back([=] {
        for (std::uint64_t i = first; i < events; i += senders) {
          input.send(Work::make(i));
        }
      });
    }
    threads.clear();
    input.close();
    verify(pipeline.wait().ok(), "the report is ok");
    return sum;
  };
  return {std::move(name), "", {0}, for_any_job(run)};
}

std::uint64_t expected_sum(Job job, std::uint64_t events) {
  return std::visit(
      [events]<class Work>(Work) {
        using Plain = std::conditional_t<std::is_base_of_v<Numbers, Work>, Numbers, Work>;
        std::uint64_t sum = 0;
        for (std::uint64_t i = 0; i < events; ++i) {
          sum += Plain::weigh(Plain::step(Plain::step(Plain::step(Plain::make(i)))));
        }
        return sum;
      },
      job);
}

double events_per_second(const Relay& relay, Job job, double events, std::size_t setting) {
  const auto count = static_cast<std::uint64_t>(events);
  std::uint64_t sum = 0;
  const double seconds = seconds_of([&] { sum = relay.run(job, count, setting); });
  verify(sum == expected_sum(job, count), relay.name + " gives the right sum");
  return static_cast<double>(count) / seconds;
}

// Finds the relay's best setting, and a number of events that takes it long enough to time.
Contender tune(const Relay& relay, Job job) {
  double best_rate = 0;
  std::size_t best = 0;
  for (const std::size_t setting : relay.settings) {
    double rate = 5e4;
    for (const double seconds : {0.02, 0.05, 0.1, 0.15}) {
      rate = events_per_second(relay, job, rate * seconds, setting);
    }
    if (rate > best_rate) {
      best_rate = rate;
      best = setting;
    }
  }
  return {relay.setting_name.empty()
              ? relay.name
              : std::format("{} ({}: {})", relay.name, relay.setting_name, best),
          [=] { return events_per_second(relay, job, best_rate * seconds_per_run, best); }};
}

struct Entry {
  Relay relay;
  double target;  // As a multiple of the fastest peer.
};

// Returns the rates in millions a second.
std::vector<Bar> compare(Job job, const std::vector<Entry>& entries) {
  std::vector<Contender> contenders;
  for (const Relay& peer : {
#ifdef SEDA_BENCH_TASKFLOW
           taskflow_pipeline(),
#endif
           tbb_pipeline(), tbb_flow_graph(), asio_pools(), moodycamel_threads(), mutex_threads()}) {
    contenders.push_back(tune(peer, job));
  }
  const std::size_t peers = contenders.size();
  for (const Entry& entry : entries) {
    contenders.push_back(tune(entry.relay, job));
  }
  contenders.push_back({"a cache line crosses between cores in", crossing_nanoseconds});
  std::vector<double> rates = race(contenders);
  print_figure(contenders.back().name, rates.back(), "ns");
  rates.pop_back();
  std::vector<Bar> bars;
  double fastest_peer = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(contenders[i].name, rates[i] / 1e6, "M/s");
    bars.push_back({contenders[i].name, rates[i] / 1e6, i >= peers});
    fastest_peer = i < peers ? std::max(fastest_peer, rates[i]) : fastest_peer;
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    print_at_least(entries[i].relay.name + " / fastest peer", rates[peers + i] / fastest_peer,
                   entries[i].target, "x");
  }
  return bars;
}

Relay seda_parallel() { return seda_from_source("seda", seda::parallel); }

}  // namespace

void relay() {
  const auto bars = compare(Numbers{}, {{seda_parallel(), 8},
                                        {seda_from_source("seda, ordered", seda::ordered), 4},
                                        {seda_from_senders("seda, send from 1 thread", 1), 2},
                                        {seda_from_senders("seda, send from 8 threads", 8), 2}});
  save_chart("relay.svg", to_svg("Millions of events a second through three stages", bars));
}

void relay_timeout() {
  const Relay timed = seda_from_source("seda, a timeout on each stage", seda::parallel,
                                       {.timeout = std::chrono::seconds{1}});
  const std::vector contenders{tune(seda_parallel(), Numbers{}), tune(timed, Numbers{})};
  const std::vector<double> rates = race(contenders);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    print_figure(contenders[i].name, rates[i] / 1e6, "M/s");
  }
  print_at_least("with / without", rates[1] / rates[0], 0.9, "x");
}

// Scraped and quiet spells take turns within one run, since two runs can differ by more than 3%.
void relay_scraped() {
  using namespace std::chrono_literals;
  seda::Graph graph;
  const auto source =
      graph.source<std::uint64_t>("source", [](auto& emit, const std::stop_token& stop) {
        for (std::uint64_t i = 0; i % 4096 != 0 || !stop.stop_requested(); ++i) {
          emit(Numbers::make(i));
        }
      });
  alignas(64) std::uint64_t sum = 0;
  add_steps_and_sum<Numbers>(graph, source, seda::parallel, sum);
  seda::Pipeline pipeline{std::move(graph)};
  const auto rate_during = [&](const std::function<void()>& each_tenth) {
    const seda::Report before = pipeline.report();
    for (int tenth = 0; tenth < 5; ++tenth) {
      const seda::TimePoint next = seda::after(100ms);
      each_tenth();
      std::this_thread::sleep_until(next);
    }
    const seda::Report after = pipeline.report();
    return static_cast<double>(after.stage("sum").completed - before.stage("sum").completed) /
           seda::to_seconds(after.elapsed - before.elapsed);
  };
  std::vector<double> quiet_rates;
  std::vector<double> ratios;
  for (int round = 0; round < 8 * rounds; ++round) {
    quiet_rates.push_back(rate_during([] {}));
    const seda::Monitor monitor{pipeline, {.listen = "0"}};
    const auto address = monitor.address().value_or(seda::monitor::Address{});
    const auto scrape = [&] { verify(fetch(address, "/metrics").status == 200, "it answers"); };
    ratios.push_back(rate_during(scrape) / quiet_rates.back());
  }
  const std::uint64_t events = pipeline.stop().stage("source").emitted;
  verify(sum == Numbers::sum_of_even_count(events), "the sum is right");
  print_figure("with no monitor", median(quiet_rates) / 1e6, "M/s");
  print_at_least("scraped ten times a second / that", median(ratios), 0.97, "x");
}

void relay_string() { compare(Strings{}, {{seda_parallel(), 2}}); }

void relay_1us() { compare(Burning<1>{}, {{seda_parallel(), 1.0}}); }

void relay_10us() { compare(Burning<10>{}, {{seda_parallel(), 0.97}}); }

}  // namespace bench
