#include <cmath>

#include "stages/rig.hpp"

namespace test {

TEST_CASE("a rate paces a stage without growing it") {
  seda::Graph graph;
  graph.sink("paced", count_to(graph, 101), seda::parallel, [](int) {}, {.rate = 400});
  const seda::Report report = run(std::move(graph));
  CHECK(report.stage("paced").completed == 101);
  CHECK(report.elapsed >= 250ms);
  CHECK(report.stage("paced").verdict == seda::Verdict::rate_limited);
  CHECK(report.bottleneck == "paced");
}

TEST_CASE("a stop does not wait for a slow rate") {
  seda::Graph graph;
  graph.sink("paced", count_to(graph, 3), seda::serial, [](int) {}, {.rate = 0.0001});
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  wait_until([&] {
    const seda::StageReport now = pipeline.report().stage("paced");
    return now.received == 3 && now.completed == 1;
  });
  pipeline.abandon(1h);
  CHECK(accounted(pipeline.wait()).stage("paced").abandoned == 2);
}

TEST_CASE("a latency target shuts the door while nothing completes, and opens it again") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  graph.sink("sink", input, seda::serial, [&](int) { gate.pass(); },
             {.queue = {.capacity = 1'000'000}, .latency_target = 20ms});
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return input.send(1) == seda::SendStatus::full; });
  gate.open();
  wait_until([&] { return input.send(1) == seda::SendStatus::accepted; });
  CHECK(accounted(pipeline.stop()).ok());
}

TEST_CASE("max_threads bounds the pools together, and each keeps its minimum") {
  seda::Graph graph;
  Gate gate;
  graph.sink("greedy", count_to(graph, 100), seda::parallel, [&](int) { gate.pass(); });
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  graph.sink("modest", input, seda::parallel, std::ref(seen), {.workers = {2, 4}});
  seda::Pipeline pipeline{std::move(graph), {.max_threads = 10}};
  gate.await_arrivals(7);
  wait_until([&] { return pipeline.report().stage("greedy").time.blocked > 2; });
  input.send(1);
  seen.await(1);
  gate.open();
  CHECK(accounted(pipeline.stop()).stage("greedy").workers_peak == 7);
}

TEST_CASE("minimums beyond max_threads are refused") {
  seda::Graph graph;
  graph.sink("sink", count_to(graph, 1), seda::parallel, [](int) {}, {.workers = 3});
  CHECK_THROWS_AS(seda::Pipeline(std::move(graph), {.max_threads = 3}), seda::GraphError);
}

TEST_CASE("a controller of the user's own sizes the pool, and one that throws is replaced") {
  struct Five final : seda::Controller {
    seda::Decision decide(const seda::Sample& sample) override {
      return sample.workers == 5 ? throw std::runtime_error{"enough"}
                                 : seda::Decision{5, "five is right"};
    }
  };
  seda::Graph graph;
  Gate gate;
  graph.sink("sink", count_to(graph, 5), seda::parallel, [&](int) { gate.pass(); },
             {.controller = [] { return std::make_unique<Five>(); }});
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  gate.await_arrivals(5);
  wait_until([&] { return contains(log.text(), "`adaptive` takes over: enough"); });
  CHECK(pipeline.report().stage("sink").resize_reason == "five is right");
  gate.open();
  accounted(pipeline.wait());
}

TEST_CASE("a stage runs with each option at its limit, and is refused just past it") {
  const Plain handler = [](const int& event, const std::stop_token&) { return event; };
  constexpr std::size_t pebibyte = std::size_t{1} << 50;
  constexpr seda::Duration year = 365 * 24h;
  Rig rig{100,
          seda::parallel,
          handler,
          {.workers = {1, 10'000},
           .weight = 1000,
           .queue = {.capacity = 1'000'000'000, .max_bytes = pebibyte},
           .rate = 1e12,
           .max_stuck = 10'000,
           .retry = seda::Retry{3, year, year}}};
  CHECK(rig.end().completed == 100);

  const auto check_refused = [&](const seda::StageOptions& options, const char* cause) {
    CHECK_THROWS_WITH_AS(Rig(1, seda::parallel, handler, options), doctest::Contains(cause),
                         seda::GraphError);
  };
  check_refused({.workers = {1, 10'001}}, "max <= 10000");
  check_refused({.workers = {0, 1}}, "1 <= min");
  check_refused({.in_flight = {1, 1'000'001}}, "max <= 1000000");
  check_refused({.queue = {.capacity = 1'000'000'001}}, "queue.capacity");
  check_refused({.queue = {.max_bytes = pebibyte + 1}}, "queue.max_bytes");
  check_refused({.max_stuck = 10'001}, "max_stuck");
  check_refused({.retry = seda::Retry{3, year + 1s}}, "at most a year");
  check_refused({.retry = seda::Retry{3, 1s, year + 1s}}, "at most a year");
  for (const double weight : {0.0009, 1000.1, std::nan("")}) {
    check_refused({.weight = weight}, "weight");
  }
  for (const double rate : {0.0, 1.1e12, std::nan("")}) {
    check_refused({.rate = rate}, "rate");
  }
}

}  // namespace test
