#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "seda/scheduler/time/sleep.hpp"
#include "stages/rig.hpp"

namespace test {
namespace {

constexpr seda::Retry thrice{.attempts = 3, .backoff = 1ms};

}  // namespace

TEST_CASE("a retry keeps the order, and ends at its limit or at a final error") {
  for (const seda::Mode mode : {seda::serial, seda::ordered}) {
    std::array<std::atomic<int>, 3001> calls{};
    const Plain handler = [&](const int& n, const std::stop_token&) {
      const int call = ++calls.at(static_cast<std::size_t>(n));
      if (n == 1000) {
        throw seda::PermanentError{"malformed"};
      }
      return n == 2000 || (n % 300 == 0 && call < 3) ? throw std::runtime_error{"busy"} : n;
    };
    Rig rig{3000, mode, handler, {.queue = {.capacity = 64}, .retry = thrice}};
    CHECK(rig.end().retried == 22);
    std::vector<int> expected = range(1, 3000);
    std::erase_if(expected, [](int n) { return n == 1000 || n == 2000; });
    CHECK(rig.out.values() == expected);
    REQUIRE(rig.failed() == std::vector{1000, 2000});
    CHECK(rig.failures.values()[0].attempts == 1);
    CHECK(rig.failures.values()[1].attempts == 3);
  }
}

TEST_CASE("a waiting retry holds no thread, and a stop passes it on whole") {
  const Plain handler = [](const int& n, const std::stop_token&) { return n == 1 ? throw 42 : n; };
  Rig rig{5, seda::parallel, handler, {.workers = 1, .retry = seda::Retry{.backoff = 1h}}};
  rig.out.await(4);
  rig.pipeline->abandon(1h);
  CHECK(rig.end().abandoned == 1);
  REQUIRE(rig.failed() == std::vector{1});
  CHECK(rig.failures.values()[0].attempts == 1);
}

TEST_CASE("the oldest event gets a worker for its retry, though all the others wait for it") {
  std::atomic<bool> failed = false;
  const Plain handler = [&](const int& n, const std::stop_token&) {
    return n == 1 && !failed.exchange(true) ? throw 42 : n;
  };
  Rig rig{100,
          seda::ordered,
          handler,
          {.workers = 2, .queue = {.capacity = 4}, .retry = seda::Retry{}}};
  CHECK(rig.end().retried == 1);
  CHECK(rig.out.values() == range(1, 100));
}

TEST_CASE("a handler that may change its event gets a fresh copy for each attempt") {
  const auto handler = [](int& n) -> int { throw std::runtime_error{std::to_string(n *= 10)}; };
  Rig rig{1, seda::serial, handler, {.retry = thrice}};
  CHECK(rig.end().retried == 2);
  REQUIRE(rig.failed() == std::vector{1});
  CHECK(rig.failures.values()[0].reason == "10");
}

TEST_CASE("a retry is refused where the handler takes the event away") {
  seda::Graph graph;
  const auto input = graph.input<std::string>("input");
  CHECK_THROWS_WITH(
      graph.sink("sink", input, seda::serial, [](std::string&&) {}, {.retry = thrice}),
      doctest::Contains("const T&"));
}

TEST_CASE("an open breaker keeps events waiting, tries one, and closes when that succeeds") {
  std::atomic<bool> down = true;
  const Plain handler = [&](const int& n, const std::stop_token&) {
    return n > 500 && down ? throw 42 : n;
  };
  Rig rig{2000, seda::serial, handler, {.breaker = seda::Breaker{.failures = 3, .cooldown = 30ms}}};
  wait_until([&] { return rig.now().verdict == seda::Verdict::breaker_open; });
  rig.failures.await(5);
  const double trials = seda::to_seconds(rig.pipeline->report().elapsed) / 0.03;
  CHECK(static_cast<double>(rig.failures.values().size()) <= 3 + trials + 10);
  down = false;
  const auto failed = static_cast<int>(rig.end().failed);
  CHECK(rig.failed() == range(501, 500 + failed));
  CHECK(rig.out.values().back() == 2000);
}

TEST_CASE("a breaker's trial that waits for the oldest event does not keep it barred") {
  std::atomic<bool> failed = false;
  const auto handler = [&](const int& n, seda::Emit<int>& emit) {
    if (n == 1 && !failed.exchange(true)) {
      throw 42;
    }
    for (int copy = 0; copy < 5000; ++copy) {
      emit(n);
    }
  };
  Rig rig{3,
          seda::ordered,
          handler,
          {.workers = 1, .retry = seda::Retry{}, .breaker = seda::Breaker{1, 1ms}}};
  CHECK(rig.end().completed == 3);
  CHECK(std::ranges::is_sorted(rig.out.values()));
}

TEST_CASE("a stop lets out the results behind a waiting retry, to a reader that is still at work") {
  seda::Graph graph;
  const Plain handler = [](const int& n, const std::stop_token&) { return n == 1 ? throw 42 : n; };
  const auto stage = graph.stage<int>("stage", count_to(graph, 9), seda::ordered, handler,
                                      {.retry = seda::Retry{.backoff = 1h}});
  const auto recovered =
      graph.stage("recover", stage.failed(), seda::serial,
                  [](const seda::Failure<int>& failure) { return failure.event.value_or(0); });
  Collector<int> seen;
  graph.sink("out", seda::merge(stage, recovered), seda::serial, std::ref(seen));
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  wait_until([&] { return pipeline.report().stage("stage").completed == 8; });
  pipeline.abandon(1h);
  accounted(pipeline.wait());
  CHECK(sorted(seen.values()) == range(1, 9));
}

TEST_CASE("a breaker can reject while it is open, and counts only failures in a row") {
  const Plain handler = [](const int& n, const std::stop_token&) {
    if (n <= 100 && n % 2 == 0) {
      throw seda::PermanentError{"malformed"};
    }
    return n <= 100 || n > 1000 || n % 2 == 1 ? throw 42 : n;
  };
  Rig rig{2000, seda::serial, handler, {.breaker = seda::Breaker{2, 1h, seda::WhenOpen::reject}}};
  CHECK(rig.end().completed == 450);
  const auto failures = rig.failures.values();
  CHECK(std::ranges::count(failures, "rejected: the breaker is open", &seda::Fault::reason) == 998);
}

TEST_CASE("a source that throws is restarted up to its limit, and then the pipeline drains") {
  for (const int calls_needed : {3, 4}) {
    seda::Graph graph;
    int calls = 0;
    const auto produce = [&](auto& emit) {
      emit(++calls);
      if (calls < calls_needed) {
        throw std::runtime_error{"the link is down"};
      }
    };
    Collector<int> seen;
    graph.sink("sink", graph.source<int>("source", produce, {.restart = thrice}), seda::serial,
               std::ref(seen));
    Log log;
    const seda::Report report = run(std::move(graph), log.options());
    CHECK(seen.values() == range(1, 3));
    CHECK(report.stage("source").retried == 2);
    CHECK(report.ok() == (calls_needed == 3));
    CHECK_CONTAINS(log.text(), "source: restarting in");
  }
}

TEST_CASE("a stop does not wait for a loop's restart") {
  seda::Graph graph;
  graph.loop("loop", [](std::stop_token) { throw 42; }, {.restart = seda::Retry{.backoff = 1h}});
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  wait_until([&] { return contains(log.text(), "restarting"); });
  CHECK_FALSE(pipeline.stop(1h).stage("loop").stuck);
}

TEST_CASE("a dead-letter stage that drops or fails says so") {
  seda::Graph graph;
  Gate gate;
  const auto stage = graph.sink("stage", count_to(graph, 50), seda::serial, [](int) { throw 42; });
  const auto save = [&](const seda::Failure<int>&) {
    gate.pass(), throw std::runtime_error{"full"};
  };
  graph.sink("save", stage.failed(), seda::serial, save,
             {.queue = {.capacity = 5, .when_full = seda::WhenFull::drop_newest}});
  Log log;
  seda::Pipeline pipeline{std::move(graph), log.options()};
  wait_until([&] { return pipeline.report().stage("save").received == 50; });
  gate.open();
  CHECK_FALSE(accounted(pipeline.wait()).ok());
  CHECK_CONTAINS(log.text(), "save: full");
  CHECK_CONTAINS(log.text(), "events dropped on the way from a `failed` output");
}

TEST_CASE("under random faults, each event comes out once, or fails once" *
          doctest::test_suite("hand-off")) {
  for (unsigned seed = 1; seed <= 16; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random{seed};
    const auto mode = static_cast<seda::Mode>(seed % 4);
    const bool pooled = mode == seda::parallel || mode == seda::ordered;
    const int last = pooled ? 1500 : 300;
    std::atomic<unsigned> calls = 0;
    std::atomic<int> inside = 0;
    std::atomic<bool> overlapped = false;
    const Plain handler = [&](const int& n, const std::stop_token& stop) {
      overlapped = ++inside > 1 || overlapped;
      const auto dice = std::minstd_rand{(++calls * 2654435761U) + seed}() / 7 % 400;
      if (dice < 4) {
        seda::scheduler::sleep_until(seda::after(dice * 8ms), stop);  // Aims at the timeout.
      } else if (dice == 4) {
        std::this_thread::sleep_for(110ms + (n % 40 * 1ms));  // Aims at being set aside.
      }
      --inside;
      return dice >= 380 ? throw 42 : n;
    };
    seda::StageOptions options{.workers = pooled ? seda::Workers{1, 2 + (random() % 8)} : 1,
                               .queue = {.capacity = std::size_t{1} << (random() % 10)},
                               .timeout = 5ms,
                               .max_stuck = 1 + (random() % 4),
                               .retry = seda::Retry{1 + (seed / 4 % 3), 1ms}};
    if (seed % 3 == 0) {
      options.breaker = {2, 1ms, static_cast<seda::WhenOpen>(seed % 2)};
    }
    Rig rig{last, mode, handler, options};
    const bool cut_short = seed % 5 == 0;
    if (cut_short) {
      wait_until([&] { return calls > 100; });
      rig.pipeline->abandon(1h);
    }
    const seda::StageReport stage = rig.end();
    std::vector<int> all = rig.out.values();
    CHECK((mode == seda::parallel || std::ranges::is_sorted(all)));
    CHECK((pooled || !overlapped));
    std::ranges::copy(rig.failed(), std::back_inserter(all));
    all = sorted(all);
    CHECK(std::ranges::adjacent_find(all) == all.end());
    CHECK((cut_short || (all == range(1, last) && stage.completed == rig.out.values().size())));
  }
}

}  // namespace test
