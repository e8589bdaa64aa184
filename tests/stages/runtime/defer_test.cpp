#include <thread>

#include "seda/scheduler/time/sleep.hpp"
#include "stages/resuming.hpp"
#include "stages/rig.hpp"

namespace test {
namespace {

const Plain passes_on = [](const int& event, auto) { return event; };

// Its events take so long that hundreds cannot drain before the stage is seen to be slow.
struct SlowStage {
  SlowStage(seda::Graph& graph, const std::string& name, const seda::Stream<int>& upstream,
            const seda::ModeFor<int>& mode = seda::ordered) {
    const Plain handler = [this](const int& event, auto) {
      begun(event);
      std::this_thread::sleep_for(2ms);
      return event;
    };
    const std::size_t workers = mode.discipline().has_one_worker() ? 1 : 2;
    const auto stage = graph.stage(name, upstream, mode, handler, {.workers = workers});
    graph.sink(name + " out", stage, seda::serial, std::ref(out));
    graph.sink(name + " failed", stage.failed(), seda::serial, std::ref(failures));
  }

  Collector<int> begun;
  Collector<int> out;
  Collector<seda::Failure<int>> failures;
};

seda::Report stop_once_all_are_sent(seda::Graph graph, int events) {
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  wait_until([&] { return std::cmp_equal(pipeline.report().stage("source").emitted, events); });
  return accounted(pipeline.stop(1h));
}

// Exactly the first `done` events were acknowledged, and the rest will come again.
void check_prefix(Resuming& rig, std::size_t done, int events) {
  const int last = static_cast<int>(done);
  CHECK(last < events);
  CHECK(rig.with(seda::Fate::acknowledged) == range(1, last));
  CHECK(rig.with(seda::Fate::abandoned) == range(last + 1, events));
}

}  // namespace

TEST_CASE("at a stop, a slow stage finishes what it has begun and defers the rest") {
  Resuming rig{4000};
  seda::Stream<int> upstream = rig.source;
  seda::ModeFor<int> mode = seda::ordered;
  SUBCASE("ordered") {}
  SUBCASE("serial") { mode = seda::serial; }
  SUBCASE("behind a pure stage") {
    upstream = rig.graph.stage("parse", rig.source, seda::ordered, passes_on, {.pure = true});
  }
  SlowStage slow{rig.graph, "slow", upstream, mode};
  const seda::Report report = stop_once_all_are_sent(std::move(rig.graph), 4000);
  const std::vector<int> out = slow.out.values();
  CHECK(report.ok());
  CHECK(report.total(&seda::StageReport::deferred) == 4000 - out.size());
  CHECK(sorted(slow.begun.values()) == out);
  CHECK(slow.failures.values().empty());
  check_prefix(rig, out.size(), 4000);
}

TEST_CASE("two slow branches defer the same events") {
  Resuming rig{4000};
  SlowStage left{rig.graph, "left", rig.source};
  SlowStage right{rig.graph, "right", rig.source, seda::keyed([](int event) { return event % 3; })};
  CHECK(stop_once_all_are_sent(std::move(rig.graph), 4000).ok());
  const std::vector<int> done = rig.with(seda::Fate::acknowledged);
  CHECK(done.size() < 4000);
  CHECK(left.out.values() == done);
  CHECK(sorted(right.out.values()) == done);
}

TEST_CASE("an event is not deferred if that would repeat work, or lose it") {
  bool resumable = true;
  bool earlier_stage = false;
  bool other_branch = false;
  SUBCASE("its source cannot resume") { resumable = false; }
  SUBCASE("an earlier stage has handled it") { earlier_stage = true; }
  SUBCASE("another branch has handled it") { other_branch = true; }
  Resuming rig{200, resumable};
  const auto first =
      rig.graph.stage("first", rig.source, seda::serial, passes_on, {.pure = !earlier_stage});
  rig.graph.sink("other", first, seda::serial, [](int) {}, {.pure = !other_branch});
  SlowStage slow{rig.graph, "slow", first, seda::serial};
  seda::Pipeline pipeline{std::move(rig.graph)};
  wait_until([&] { return pipeline.report().stage("other").completed == 200; });
  CHECK(accounted(pipeline.stop(1h)).total(&seda::StageReport::deferred) == 0);
  CHECK(slow.out.values() == range(1, 200));
}

TEST_CASE("the events made from one are all handled or all deferred") {
  Resuming rig{1000};
  const auto thrice = rig.graph.stage<int>("thrice", rig.source, seda::serial,
                                           [](int event, seda::Emit<int>& emit) {
                                             for (int copy = 0; copy < 3; ++copy) {
                                               emit(event);
                                             }
                                           },
                                           {.pure = true});
  SlowStage slow{rig.graph, "slow", thrice, seda::serial};
  stop_once_all_are_sent(std::move(rig.graph), 1000);
  CHECK(slow.out.values().size() % 3 == 0);
  check_prefix(rig, slow.out.values().size() / 3, 1000);
}

TEST_CASE("deferring waits for neither a rate nor a breaker") {
  seda::StageOptions options;
  seda::ModeFor<int> mode = seda::ordered;
  SUBCASE("a rate") { options.rate = 0.001; }
  SUBCASE("a breaker") { options.breaker = seda::Breaker{1, 1h, seda::WhenOpen::wait}; }
  SUBCASE("a rate, by priority") {
    options.rate = 0.001;
    mode = seda::priority([](int) { return 0; });
  }
  options.workers = 1;
  Resuming rig{100};
  const Plain fails = [](const int&, auto) -> int { throw std::runtime_error{"down"}; };
  rig.graph.ignore(rig.graph.stage("held up", rig.source, mode, fails, options));
  const seda::Report report = stop_once_all_are_sent(std::move(rig.graph), 100);
  CHECK(report.stage("held up").deferred >= 99);
}

TEST_CASE("a run is no success if it defers the events of a source that has returned") {
  seda::Graph graph;
  const auto source = graph.source<int>("source", [](seda::SourceEmit<int>& emit) {
    emit.resumable();
    for (const int event : range(1, 3)) {
      emit(event, seda::Receipt{[](seda::Fate, std::string_view) {}});
    }
  });
  graph.ignore(graph.stage("slow", source, seda::serial, passes_on, {.rate = 0.001}));
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  wait_until([&] {
    const seda::Report now = pipeline.report();
    return now.stage("source").threads == 0 && now.stage("slow").completed == 1;
  });
  CHECK(accounted(pipeline.stop(1h)).unread ==
        std::vector{std::string{"source: 2 events deferred"}});
}

TEST_CASE("a source that waits for a stuck event's receipt hears that the time is up") {
  Gate gate;
  seda::Graph graph;
  const auto source = graph.source<int>("source", [](seda::SourceEmit<int>& emit) {
    emit.resumable();
    emit(1, seda::Receipt{[](seda::Fate, std::string_view) {}});
    emit.close();
    seda::scheduler::sleep_until(seda::never, emit.time_up());
  });
  graph.sink("stuck", source, seda::serial, [&](int) { gate.pass(); });
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  gate.await_arrivals(1);
  CHECK(accounted(pipeline.stop(0s)).stage("stuck").stuck);
  wait_until([&] { return threads_named("source") == 0; });
  gate.open();
}

TEST_CASE("deferring works in batches") {
  Resuming rig{4000};
  Collector<int> out;
  rig.graph.sink("sink", rig.source, seda::serial, seda::batched([&](seda::Batch<int>& batch) {
                   std::ranges::for_each(batch, std::ref(out));
                 }),
                 {.rate = 20, .batch = {.size = 2}});
  CHECK(stop_once_all_are_sent(std::move(rig.graph), 4000).ok());
  check_prefix(rig, out.values().size(), 4000);
}

TEST_CASE("what a stop cuts off goes to `failed` only if it will not come again") {
  for (const bool resumable : {true, false}) {
    Resuming rig{5, resumable};
    std::atomic<bool> begun = false;
    const Plain endless = [&](const int&, const std::stop_token& stop) -> int {
      begun = true;
      wait_until([&] { return stop.stop_requested(); });
      throw std::runtime_error{"interrupted"};
    };
    const auto stage = rig.graph.stage("stage", rig.source, seda::serial, endless);
    rig.graph.ignore(stage);
    Collector<seda::Failure<int>> failures;
    rig.graph.sink("failed", stage.failed(), seda::serial, std::ref(failures));
    seda::Pipeline pipeline{std::move(rig.graph), Log::discarded()};
    wait_until([&] { return begun && pipeline.report().stage("stage").received == 5; });
    pipeline.abandon(1h);
    const seda::StageReport report = accounted(pipeline.wait()).stage("stage");
    CHECK(report.abandoned == (resumable ? 1 : 5));
    CHECK(report.deferred == (resumable ? 4 : 0));
    CHECK(failures.values().size() == (resumable ? 0 : 5));
    CHECK(rig.with(seda::Fate::abandoned) == range(1, 5));
  }
}

}  // namespace test
