#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>
#include <utility>

#include "support/pipelines.hpp"
#include "support/scarcity.hpp"

namespace test {
TEST_CASE("workers that wait for one another get enough company, and retire afterwards") {
  for (const std::size_t capacity : {4U, 10'000U}) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    std::atomic<int> met = 0;
    const auto meet = [&](int) {
      ++met;
      wait_until([&] { return met >= 8; });
    };
    graph.sink("meeting", input, seda::parallel, meet,
               {.idle_timeout = 20ms, .queue = {.capacity = capacity}});
    seda::Pipeline pipeline{std::move(graph)};
    for (const int n : range(1, 8)) {
      input.send(n);
    }
    wait_until([&] { return met == 8 && threads_named("meeting") == 1; });
    const seda::StageReport stage = pipeline.report().stage("meeting");
    CHECK(stage.threads == 1);
    CHECK(stage.workers == 1);
    CHECK(stage.workers_peak >= 8);
    CHECK(accounted(pipeline.stop()).ok());
  }
}

TEST_CASE("a blocking stage grows, whatever its capacity") {
  for (const std::size_t capacity : {4U, 10'000U}) {
    seda::Graph graph;
    std::atomic<int> inside = 0;
    const auto block = [&](int) {
      ++inside;
      std::this_thread::sleep_for(50ms);
      --inside;
    };
    graph.sink("blocking", count_to(graph, 1'000'000), seda::parallel, block,
               {.queue = {.capacity = capacity}});
    Log log;
    seda::Pipeline pipeline{std::move(graph), log.options()};
    wait_until([&] { return inside >= 10; });
    pipeline.abandon(10s);
    CHECK(accounted(pipeline.wait()).stage("blocking").workers_peak >= 10);
  }
}

TEST_CASE("a 50 ms handler comes to keep up with 200 events a second, whatever its capacity") {
  for (const std::size_t capacity : {4U, 10'000U}) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    graph.sink("paced", input, seda::parallel, [](int) { std::this_thread::sleep_for(50ms); },
               {.queue = {.capacity = capacity}});
    seda::Pipeline pipeline{std::move(graph)};
    // Only the events of the last 100 ms may be unfinished, of all that were due.
    const seda::TimePoint start = seda::Clock::now();
    const auto keeps_up = [&] {
      const auto completed = static_cast<std::int64_t>(pipeline.report().stage("paced").completed);
      return completed >= 50 && (seda::Clock::now() - start) / 5ms - completed <= 20;
    };
    for (int sent = 0; !keeps_up(); ++sent) {
      std::this_thread::sleep_until(start + (sent * 5ms));
      input.send(sent);
    }
    CHECK(accounted(pipeline.stop()).stage("paced").workers_peak >= 8);
  }
}

TEST_CASE("an event never needs a later one to wake a retiring pool") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  graph.sink("retiring", input, seda::parallel, std::ref(seen), {.idle_timeout = 5ms});
  seda::Pipeline pipeline{std::move(graph)};
  std::mt19937 random{3};
  for (std::size_t sent = 1; sent <= 200; ++sent) {
    pipeline.tune("retiring", {.workers = seda::Workers{3}});
    pipeline.tune("retiring", {.workers = {1, 3}});
    std::this_thread::sleep_for(4ms +
                                (random() % 2000 * 1us));  // Aims at the moment of retirement.
    input.send(0);
    seen.await(sent);
  }
  wait_until([&] { return threads_named("retiring") == 1; });
  CHECK(pipeline.report().stage("retiring").threads == 1);
  accounted(pipeline.stop());
  wait_until([] { return threads_named("retiring") == 0; });
}

TEST_CASE("a thread that was parked when its pool grew retires, though a trickle goes on") {
  struct GrowsOnce final : seda::Controller {
    seda::Decision decide(const seda::Sample& sample) override {
      return {std::exchange(grown, true) ? sample.workers : 2};
    }

    bool grown = false;
  };
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  graph.sink("sink", input, seda::parallel, [](int) {},
             {.idle_timeout = 100ms, .controller = [] { return std::make_unique<GrowsOnce>(); }});
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] {
    const seda::StageReport now = pipeline.report().stage("sink");
    if (now.held == 0) {
      input.send(0);
    }
    return now.workers_peak == 2 && now.threads == 1;
  });
  CHECK(accounted(pipeline.stop()).ok());
}

TEST_CASE("a start without threads fails clearly, before any source has run") {
  seda::Graph graph;
  bool ran = false;
  graph.loop("loop", [&](std::stop_token) { ran = true; });
  const NoMoreThreads none;
  try {
    const seda::Pipeline pipeline{std::move(graph)};
    FAIL("it started");
  } catch (const std::system_error& error) {
    CHECK_CONTAINS(error.what(), "cannot start a thread for 'loop'");
  }
  CHECK_FALSE(ran);
}

TEST_CASE("a pool that cannot grow carries on, and grows once it can") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  graph.sink("sink", input, seda::parallel, [&](int) { gate.pass(); });
  seda::Pipeline pipeline{std::move(graph)};
  {
    const NoMoreThreads none;
    input.send(1);
    input.send(2);
    wait_until([&] { return pipeline.report().stage("sink").time.busy() > 0.1; });
    CHECK(pipeline.report().stage("sink").workers == 1);
  }
  gate.await_arrivals(2);
  gate.open();
  CHECK(accounted(pipeline.stop()).ok());
}

TEST_CASE("a signal that the host blocks after the start still reaches the host") {
  for (int round = 0; round < 50; ++round) {
    seda::Graph graph;
    graph.sink("sink", count_to(graph, 1'000'000'000), seda::parallel, [](int) {}, {.workers = 4});
    const seda::Pipeline pipeline{std::move(graph)};
    sigset_t set;
    ::sigemptyset(&set);
    ::sigaddset(&set, SIGTERM);
    ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
    ::kill(::getpid(), SIGTERM);
    int signal = 0;
    CHECK(::sigwait(&set, &signal) == 0);
    CHECK(signal == SIGTERM);
    ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  }
}

}  // namespace test
