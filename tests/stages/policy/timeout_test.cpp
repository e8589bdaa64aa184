#include <sched.h>
#include <unistd.h>

#include "seda/scheduler/time/sleep.hpp"
#include "stages/rig.hpp"

namespace test {
namespace {

// Long enough that no event which returns at once is taken for a hang on a busy machine.
constexpr seda::Duration timeout = 300ms;

std::vector<int> where(int last, bool (*wanted)(int)) {
  std::vector<int> numbers = range(1, last);
  std::erase_if(numbers, std::not_fn(wanted));
  return numbers;
}

bool is_tenth(int n) { return n % 10 == 0; }
bool is_not_tenth(int n) { return n % 10 != 0; }

}  // namespace

TEST_SUITE_BEGIN("hand-off");

TEST_CASE("a timeout fires the token, fails the event once and discards its late result") {
  const Plain handler = [](const int& n, std::stop_token stop) {
    seda::scheduler::sleep_until(is_tenth(n) ? seda::never : seda::TimePoint{}, stop);
    return n;
  };
  Rig rig{200, seda::ordered, handler, {.timeout = timeout}};
  CHECK(rig.end().timed_out == 20);
  CHECK(rig.out.values() == where(200, is_not_tenth));
  CHECK(rig.failed() == where(200, is_tenth));
  CHECK(rig.failures.values().at(0).reason == "timed out after 300ms");
}

TEST_CASE("workers that ignore their timeout are set aside, and the pipeline ends without them") {
  for (const seda::Mode mode : {seda::parallel, seda::ordered}) {
    Gate gate;
    std::atomic<int> demoted = 0;
    const Plain handler = [&](const int& n, const std::stop_token&) {
      if (is_tenth(n)) {
        gate.pass();
        demoted += ::sched_getscheduler(0) == SCHED_IDLE ? 1 : 0;
      }
      return n;
    };
    Rig rig{80, mode, handler, {.workers = 4, .timeout = timeout}};
    const seda::StageReport stage = rig.end();
    CHECK(stage.workers_stuck == 8);
    CHECK(rig.pipeline->report().ok());
    gate.open();
    rig.pipeline.reset();
    CHECK(demoted == 8);
    CHECK((mode == seda::ordered ? rig.out.values() : sorted(rig.out.values())) ==
          where(80, is_not_tenth));
    CHECK(rig.failed() == where(80, is_tenth));
    CHECK_CONTAINS(rig.log.text(), "stage: 8 workers timed out and did not return");
  }
}

TEST_CASE("emits before a timeout stand, and later ones are discarded") {
  Gate gate;
  const auto handler = [&](const int& n, seda::Emit<int>& emit) {
    emit(n);
    if (n == 2) {
      gate.pass();
    }
    emit(-n);
  };
  Rig rig{3, seda::serial, handler, {.timeout = timeout, .retry = seda::Retry{}}};
  rig.failures.await(1);
  gate.open();
  CHECK(rig.end().retried == 0);
  CHECK(rig.out.values() == std::vector{1, -1, 2, 3, -3});
}

TEST_SUITE_END();

TEST_CASE("a serial or dedicated stage waits for its stuck worker") {
  for (const seda::Mode mode : {seda::serial, seda::dedicated}) {
    Gate gate;
    std::vector<pid_t> threads;
    const Plain handler = [&](const int& n, const std::stop_token&) {
      threads.push_back(::gettid());
      if (n == 2) {
        gate.pass();
      }
      return n;
    };
    Rig rig{4, mode, handler, {.timeout = timeout}};
    rig.failures.await(1);
    wait_until([&] { return rig.now().verdict == seda::Verdict::stuck; });
    CHECK(rig.now().queued == 2);
    gate.open();
    CHECK(rig.end().workers_stuck == 0);
    CHECK(rig.out.values() == std::vector{1, 3, 4});
    CHECK((threads.front() == threads.back()) == (mode == seda::dedicated));
  }
}

TEST_CASE("at the cap, a stage takes no more threads, and in the end its waiting events fail") {
  for (const seda::Mode mode : {seda::parallel, seda::ordered, seda::dedicated}) {
    Gate gate;
    const Plain handler = [&](const int& n, const std::stop_token&) { return gate.pass(), n; };
    Rig rig{10'000, mode, handler, {.workers = 1, .timeout = 20ms, .max_stuck = 3}, 200ms};
    const seda::StageReport stage = rig.end();
    CHECK(stage.workers_stuck == (mode == seda::dedicated ? 1 : 3));
    CHECK(rig.failed() == range(1, 10'000));
    CHECK(rig.failures.values().back().reason == "the stage's workers are stuck");
    gate.open();
  }
}

TEST_CASE("a stage whose every tenth event hangs does not hold up the one beside it") {
  seda::Graph graph;
  Gate gate;
  graph.sink("hanging", count_to(graph, 1000), seda::parallel,
             [&](int n) { is_tenth(n) ? gate.pass() : void(); },
             {.workers = 2, .timeout = 20ms, .max_stuck = 4});
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  graph.sink("beside", input, seda::serial, std::ref(seen), {.queue = {.capacity = 1}});
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  int sent = 0;
  const auto round_trip = [&] {
    input.send(++sent);
    seen.await(static_cast<std::size_t>(sent));
  };
  while (pipeline.report().stage("hanging").workers_stuck < 4) {
    round_trip();
  }
  for (int n = 0; n < 100; ++n) {
    round_trip();
  }
  CHECK(pipeline.report().stage("hanging").workers_stuck <= 4 + 2);
  gate.open();
  accounted(pipeline.stop());
  CHECK(seen.values() == range(1, sent));
}

TEST_CASE("a worker that has returned is not given up on while `failed` holds up its heir") {
  seda::Graph graph;
  Gate stuck;
  Gate reader;
  const Plain handler = [&](const int& n, const std::stop_token&) {
    if (n == 3) {
      stuck.pass();
    }
    return n < 3 ? throw 42 : n;
  };
  const auto stage =
      graph.stage<int>("stage", count_to(graph, 100), seda::serial, handler, {.timeout = timeout});
  graph.ignore(stage);
  graph.sink("failed", stage.failed(), seda::serial,
             [&](const seda::Failure<int>&) { reader.pass(); }, {.queue = {.capacity = 1}});
  seda::Pipeline pipeline{std::move(graph), {.shutdown_timeout = 500ms}};
  wait_until([&] { return pipeline.report().stage("stage").workers_stuck == 1; });
  stuck.open();
  wait_until([&] { return pipeline.report().stage("failed").time.blocked > 1.2; });
  reader.open();
  CHECK(accounted(pipeline.wait()).stage("stage").completed == 97);
}

TEST_CASE("a flush never runs beside a stuck worker") {
  struct Handler {
    int operator()(const int& n) const { return n == 1 ? gate->pass(), n : n; }
    static int flush() { return 100; }
    Gate* gate;
  };
  Gate gate;
  SUBCASE("it waits for the worker") {
    Rig rig{2, seda::parallel, Handler{&gate}, {.timeout = timeout}};
    rig.failures.await(1);
    gate.open();
    CHECK_FALSE(rig.end().stuck);
    CHECK(rig.out.values() == std::vector{2, 100});
  }
  SUBCASE("or is given up") {
    Rig rig{2, seda::parallel, Handler{&gate}, {.timeout = timeout}, 50ms};
    CHECK(rig.end().stuck);
    CHECK(rig.out.values() == std::vector{2});
    gate.open();
  }
}

TEST_CASE("time blocked downstream does not count against a timeout") {
  seda::Graph graph;
  Gate gate;
  const auto stage =
      graph.stage<int>("stage", count_to(graph, 20), seda::serial,
                       [](const int& n, auto& emit) { emit(n); }, {.timeout = timeout});
  graph.sink("out", stage, seda::serial, [&](int) { gate.pass(); }, {.queue = {.capacity = 1}});
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return pipeline.report().stage("stage").time.downstream > 0.5; });
  gate.open();
  CHECK(accounted(pipeline.wait()).stage("out").completed == 20);
}

TEST_CASE("a stuck handler that has consumed its event leaves only the reason") {
  seda::Graph graph;
  const auto input = graph.input<std::unique_ptr<int>>("input");
  Gate gate;
  const auto stage = graph.sink("stage", input, seda::parallel,
                                [&](std::unique_ptr<int>) { gate.pass(); }, {.timeout = 20ms});
  Collector<bool> has_event;
  graph.sink("failed", stage.failed(), seda::serial,
             [&](const seda::Failure<std::unique_ptr<int>>& failure) {
               has_event(failure.event.has_value());
             });
  seda::Pipeline pipeline{std::move(graph)};
  input.send(std::make_unique<int>(1));
  has_event.await(1);
  gate.open();
  CHECK(accounted(pipeline.stop()).ok());
  CHECK(has_event.values() == std::vector{false});
}

TEST_CASE("with no timeout, a worker that is long inside one event is reported") {
  seda::Graph graph;
  Gate gate;
  graph.sink("slow", count_to(graph, 1), seda::parallel, [&](int) { gate.pass(); });
  Log log;
  seda::PipelineOptions options = log.options();
  options.stuck_after = 50ms;
  seda::Pipeline pipeline{std::move(graph), options};
  wait_until([&] { return contains(log.text(), "slow: a worker has been inside one event for"); });
  wait_until([&] { return pipeline.report().stage("slow").verdict == seda::Verdict::stuck; });
  CHECK(pipeline.report().stage("slow").oldest_in_flight >= 50ms);
  gate.open();
  CHECK(accounted(pipeline.wait()).ok());
}

}  // namespace test
