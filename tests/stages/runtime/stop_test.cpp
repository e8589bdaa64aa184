#include <random>
#include <thread>

#include "support/pipelines.hpp"

namespace test {
namespace {

// Holds events back until it has ten, or is flushed.
struct Batcher {
  void operator()(int n, seda::Emit<int>& emit) {
    held.push_back(n);
    if (held.size() == 10) {
      flush(emit);
    }
  }
  void flush(seda::Emit<int>& emit) {
    for (const int n : std::exchange(held, {})) {
      emit(n);
    }
  }

  std::vector<int> held;
};

// Sends 1, 2 and so on, and returns the last that was accepted.
int send_until_closed(const seda::Input<int>& input) {
  for (int accepted = 0;; ++accepted) {
    if (const auto status = input.send(accepted + 1); status != seda::SendStatus::accepted) {
      CHECK(status == seda::SendStatus::closed);
      return accepted;
    }
  }
}

void start_and_stop_many_times(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    graph.sink("sink", input, seda::parallel, [](int) {},
               {.workers = {round % 3 == 0 ? 2U : 1U, 4}});
    seda::Pipeline pipeline{std::move(graph)};
    for (int n = 0; n < round % 4; ++n) {
      input.send(n);
    }
    REQUIRE(pipeline.stop().stage("sink").completed == round % 4);
  }
}

}  // namespace

TEST_CASE("every round of start, a few events and stop returns") {
  constexpr int rounds = sanitized ? 1000 : 5000;  // A sanitizer makes each new thread costly.
  start_and_stop_many_times(rounds);
  const OneCpu pinned;
  start_and_stop_many_times(rounds);
}

TEST_CASE("a handler can stop its own pipeline, and every waiter hears of the end") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  std::unique_ptr<seda::Pipeline> pipeline;
  graph.sink("sink", input, seda::serial, [&](int) {
    CHECK_THROWS_AS(pipeline->wait(), std::logic_error);
    CHECK_FALSE(pipeline->stop().ended);
  });
  pipeline = std::make_unique<seda::Pipeline>(std::move(graph));
  const std::jthread other_waiter{[&] { CHECK(pipeline->wait().ok()); }};
  input.send(1);
  CHECK(accounted(pipeline->wait()).stage("sink").completed == 1);
}

TEST_CASE("a stop at any moment delivers each accepted event once along each branch") {
  std::mt19937 random{7};
  for (int round = 0; round < 100; ++round) {
    seda::Graph graph;
    const seda::StageOptions options{.queue = {.capacity = 1 + (random() % 200)}};
    const auto input = graph.input<int>("input");
    const auto left = graph.stage<int>("left", input, seda::serial, Batcher{}, options);
    const auto right =
        graph.stage("right", input, seda::parallel, [](int n) { return -n; }, options);
    Collector<int> seen;
    graph.sink("sink", seda::merge(left, right), seda::serial, std::ref(seen), options);
    seda::Pipeline pipeline{std::move(graph)};
    int accepted = 0;
    std::jthread sender{[&] { accepted = send_until_closed(input); }};
    seen.await(random() % 1000 / 10 * 10);
    CHECK(accounted(pipeline.stop()).ok());
    sender.join();
    std::vector<int> expected = range(-accepted, accepted);
    std::erase(expected, 0);
    REQUIRE(sorted(seen.values()) == expected);
  }
}

TEST_CASE("a stop behind a stuck sink ends, names it, and saves what had not begun") {
  seda::Graph graph;
  const seda::StageOptions small{.queue = {.capacity = 10}};
  const auto input = graph.input<int>("input");
  const auto middle = graph.stage("middle", input, seda::ordered, [](int n) { return n; },
                                  {.workers = 3, .queue = {.capacity = 10}});
  Gate gate;
  const auto sink = graph.sink("sink", middle, seda::serial, [&](int) { gate.pass(); }, small);
  const auto events =
      graph.stage("unwrap", seda::merge(middle.failed(), sink.failed()), seda::serial,
                  [](const seda::Failure<int>& failure) { return failure.event; });
  Collector<int> saved;
  graph.sink("saved", graph.stage<int>("batch", events, seda::serial, Batcher{}), seda::serial,
             std::ref(saved));
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  int accepted = 0;
  std::jthread sender{[&] { accepted = send_until_closed(input); }};
  gate.await_arrivals(1);  // The queues can fill before the sink has begun.
  wait_until([&] {
    const seda::Report now = pipeline.report();
    return now.stage("middle").queued == 10 && now.stage("sink").queued == 10;
  });
  pipeline.abandon(2s);
  const seda::Report report = accounted(pipeline.wait());
  sender.join();
  CHECK_FALSE(report.ok());
  CHECK(report.stage("sink").stuck);
  CHECK_FALSE(report.stage("middle").stuck);
  CHECK(report.total(&seda::StageReport::abandoned) == accepted);
  CHECK(sorted(saved.values()) == range(2, accepted));
  CHECK_CONTAINS(log.text(), "sink: still running");
  gate.open();
}

TEST_CASE("a handler that heeds its token lets a stop end before the deadline") {
  seda::Graph graph;
  std::atomic<bool> inside = false;
  const auto sink =
      graph.sink("sink", count_to(graph, 5), seda::serial, [&](int, std::stop_token stop) {
        inside = true;
        wait_until([&] { return stop.stop_requested(); });
        throw std::runtime_error{"interrupted"};
      });
  Collector<seda::Failure<int>> saved;
  graph.sink("saved", sink.failed(), seda::serial, std::ref(saved));
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  wait_until([&] { return inside && pipeline.report().stage("sink").received == 5; });
  pipeline.abandon(1h);
  const seda::Report report = accounted(pipeline.wait());
  CHECK(report.stage("sink").abandoned == 5);
  CHECK_FALSE(report.stage("sink").stuck);
  CHECK(saved.values().size() == 5);
}

TEST_CASE("a stop ends although the log and a stop callback both block") {
  seda::Duration timeout = 20ms;
  SUBCASE("with time to abandon events") {}
  SUBCASE("with no time at all") { timeout = 0s; }
  seda::Graph graph;
  Gate gate;
  graph.sink("logging", count_to(graph, 1, "a"), seda::serial, [](int) { throw 1; });
  graph.sink("calling back", count_to(graph, 1, "b"), seda::serial, [&](int, std::stop_token stop) {
    const std::stop_callback callback{stop, [&] { gate.pass(); }};
    gate.pass();
  });
  seda::Pipeline pipeline{std::move(graph), {.log = [&](std::string_view) { gate.pass(); }}};
  gate.await_arrivals(2);
  CHECK(accounted(pipeline.stop(timeout)).stage("calling back").stuck);
  gate.open();
}

TEST_CASE("a stop that leaves no time for a flush is not ok") {
  for (int round = 0; round < 20; ++round) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    graph.sink("sink", graph.stage<int>("batch", input, seda::serial, Batcher{}), seda::serial,
               [](int) {});
    seda::Pipeline pipeline{std::move(graph), {.log = [](std::string_view) {}}};
    input.send(1);
    wait_until([&] { return pipeline.report().stage("batch").completed == 1; });
    const seda::Report report = accounted(pipeline.stop(0s));
    CHECK((!report.ok() || report.stage("sink").completed == 1));
  }
}

TEST_CASE("detach_stuck leaves a stuck thread behind, and it cleans up when it returns") {
  auto gate = std::make_shared<Gate>();
  Log log;
  {
    seda::Graph graph;
    graph.sink("sink", count_to(graph, 1), seda::serial, [gate](int) { gate->pass(); });
    seda::Pipeline pipeline{std::move(graph), log.options()};
    gate->await_arrivals(1);
    CHECK(accounted(pipeline.stop(10ms)).stage("sink").abandoned == 1);
    pipeline.detach_stuck();
  }
  gate->open();
  wait_until([&] { return gate.use_count() == 1 && threads_named("seda-reaper") == 0; });
}

}  // namespace test
