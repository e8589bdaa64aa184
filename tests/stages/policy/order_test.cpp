#include <unistd.h>

#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "support/pipelines.hpp"

namespace test {

TEST_SUITE_BEGIN("hand-off");

TEST_CASE("a send that returned before another began comes first, whatever the threads") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  graph.sink("sink", input, seda::serial, std::ref(seen));
  seda::Pipeline pipeline{std::move(graph)};
  for (const int first : {1, 1001}) {
    std::thread{[&] {
      for (const int event : range(first, first + 999)) {
        input.send(event);
      }
    }}.join();
  }
  accounted(pipeline.stop());
  CHECK(seen.values() == range(1, 2000));
}

TEST_CASE("a serial stage's output keeps its order when its worker is replaced") {
  seda::Graph graph;
  Gate gate;
  std::set<pid_t> threads;
  const auto handler = [&](const int& n, seda::Emit<int>& emit) {
    threads.insert(::gettid());
    emit(n);
    n == 1000 ? gate.pass() : void();
  };
  const auto stage =
      graph.stage<int>("stage", count_to(graph, 2000), seda::serial, handler, {.timeout = 300ms});
  Collector<int> seen;
  graph.sink("sink", stage, seda::serial, std::ref(seen));
  graph.sink("failed", stage.failed(), seda::serial,
             [&](const seda::Failure<int>&) { gate.open(); });
  CHECK(run(std::move(graph)).stage("stage").timed_out == 1);
  CHECK(threads.size() == 2);
  CHECK(seen.values() == range(1, 2000));
}

TEST_CASE("ordered output keeps its order through gaps, bursts, stalls and resizes") {
  for (const std::size_t capacity : {1U, 7U, 4096U}) {
    const int count = capacity < 10 ? 3000 : 60'000;
    const auto copies = [](int n) { return n % 2999 == 0 ? 5000 : n % 3; };
    const auto handler = [&](int n, seda::Emit<int>& emit) {
      if (n % 11 == 0) {
        throw std::runtime_error{"eleven"};
      }
      if (n % 2500 == 0) {
        std::this_thread::sleep_for(20ms);  // Long enough for its run to be taken back.
      }
      for (int i = 0; i < copies(n); ++i) {
        emit(n);
      }
    };
    seda::Graph graph;
    const seda::StageOptions options{.idle_timeout = 1ms, .queue = {.capacity = capacity}};
    const auto stage =
        graph.stage<int>("stage", count_to(graph, count), seda::ordered, handler, options);
    Collector<int> seen;
    Collector<int> failed;
    graph.sink("sink", stage, seda::serial, std::ref(seen), {.queue = {.capacity = 64 * capacity}});
    graph.sink("failed", stage.failed(), seda::serial,
               [&](const seda::Failure<int>& failure) { failed(failure.event.value_or(0)); });
    seda::Pipeline pipeline{std::move(graph)};
    std::mt19937_64 random{capacity};
    do {
      pipeline.tune("stage", {.workers = seda::Workers{1 + (random() % 8)}});
    } while (!pipeline.wait_for(2ms));
    accounted(pipeline.wait());

    std::vector<int> expected;
    std::vector<int> expected_failed;
    for (const int n : range(1, count)) {
      n % 11 == 0 ? expected_failed.push_back(n)
                  : void(expected.insert(expected.end(), static_cast<std::size_t>(copies(n)), n));
    }
    CHECK(seen.values() == expected);
    CHECK(failed.values() == expected_failed);
  }
}

TEST_CASE("an ordered stage runs ahead of a stalled event only as far as its window") {
  seda::Graph graph;
  Gate gate;
  const auto handler = [&](int n) {
    if (n == 1) {
      gate.pass();
    }
    return n;
  };
  const auto stage = graph.stage("stage", count_to(graph, 10'000), seda::ordered, handler,
                                 {.workers = 4, .queue = {.capacity = 100}});
  Collector<int> seen;
  graph.sink("sink", stage, seda::serial, std::ref(seen));
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] {
    const seda::StageReport now = pipeline.report().stage("stage");
    return now.completed >= 100 && now.verdict == seda::Verdict::backpressured;
  });
  CHECK(pipeline.report().stage("stage").completed <= 100 + (4 * 50));  // A run for each worker.
  CHECK(seen.values().empty());
  gate.open();
  accounted(pipeline.wait());
  CHECK(seen.values() == range(1, 10'000));
}

TEST_CASE("a trickle is not starved by a flood into the same queue") {
  constexpr int capacity = 64;
  seda::Graph graph;
  const auto flood = graph.source<int>("flood", [](auto& emit, std::stop_token stop) {
    while (!stop.stop_requested()) {
      emit(0);
    }
  });
  const auto trickle = graph.input<int>("trickle");
  std::atomic<int> handled = 0;
  Collector<int> handled_before;
  const auto handler = [&](int event) {
    if (event == 1) {
      handled_before(handled);
    }
    ++handled;
  };
  graph.sink("sink", seda::merge(flood, trickle), seda::serial, handler,
             {.queue = {.capacity = capacity}});
  seda::Pipeline pipeline{std::move(graph)};
  for (std::size_t sent = 1; sent <= 50; ++sent) {
    trickle.send(1);
    const int at_send = handled;
    handled_before.await(sent);
    CHECK(handled_before.values().back() - at_send <= 2 * capacity);
  }
  accounted(pipeline.stop());
}

TEST_CASE("an event that never returns holds no other hostage") {
  constexpr int count = 1'000'000;
  constexpr int stalling = count - 500;
  seda::Graph graph;
  Gate gate;
  const auto stage = graph.stage("stage", count_to(graph, count), seda::parallel, [&](int n) {
    if (n == stalling) {
      gate.pass();
    }
    return n;
  });
  std::atomic<int> arrived = 0;
  graph.sink("sink", stage, seda::serial, [&](int) { ++arrived; });
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return arrived == count - 1; });
  gate.open();
  CHECK(accounted(pipeline.wait()).stage("sink").completed == count);
}

TEST_CASE("a batch that never returns holds no later event hostage") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  std::atomic<std::size_t> handled = 0;
  const auto handler = [&](seda::Batch<int>& batch) {
    batch[0] == 0 ? gate.pass() : void(handled += batch.size());
  };
  graph.sink("sink", input, seda::parallel, seda::batched(handler));
  seda::Pipeline pipeline{std::move(graph)};
  input.send(0);
  gate.await_arrivals(1);
  input.send(1);
  wait_until([&] { return handled == 1; });
  gate.open();
  CHECK(accounted(pipeline.stop()).stage("sink").completed == 2);
}

TEST_CASE("what a source emitted before it blocked moves on") {
  for (const int count : {1, 2, 100'001}) {
    seda::Graph graph;
    Gate gate;
    const auto source = graph.source<int>("source", [&](auto& emit) {
      for (const int n : range(1, count)) {
        emit(n);
      }
      gate.pass();
    });
    Collector<int> seen;
    graph.sink("sink", source, seda::serial, std::ref(seen));
    seda::Pipeline pipeline{std::move(graph)};
    seen.await(static_cast<std::size_t>(count));
    gate.open();
    accounted(pipeline.wait());
    CHECK(seen.values() == range(1, count));
  }
}

TEST_SUITE_END();

}  // namespace test
