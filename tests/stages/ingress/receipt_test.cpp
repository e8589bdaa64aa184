#include "stages/rig.hpp"

namespace test {
namespace {

using seda::Fate;

// 1 to `last`, each with a receipt. It then closes, and waits for them.
struct Acknowledging {
  explicit Acknowledging(int last)
      : source{graph.source<int>("source", [this, last](seda::SourceEmit<int>& emit) {
          for (const int event : range(1, last)) {
            emit(0);  // Events with no receipt may come in between.
            emit(event, seda::Receipt{
                            [this, event](Fate fate, std::string_view) { ends({event, fate}); }});
          }
          emit.close();
          ends.await(static_cast<std::size_t>(last));
        })} {}

  std::vector<int> with(Fate fate) {
    std::vector<int> events;
    for (const auto& [event, its_fate] : ends.values()) {
      if (its_fate == fate) {
        events.push_back(event);
      }
    }
    return sorted(events);
  }

  seda::Graph graph;
  Collector<std::pair<int, Fate>> ends;
  seda::Stream<int> source;
};

// Keeps every event, with its receipt, until the end.
struct Hoarder {
  void operator()(int event, seda::Emit<int>& emit) { kept.emplace_back(event, emit.receipt()); }
  void flush(seda::Emit<int>& emit) {
    for (const auto& [event, receipt] : std::exchange(kept, {})) {
      emit(event, receipt);
    }
  }

  std::vector<std::pair<int, seda::Receipt>> kept;
};

}  // namespace

TEST_CASE("an event is acknowledged once every branch is done with all that was made from it" *
          doctest::test_suite("hand-off")) {
  Acknowledging rig{2000};
  seda::Graph& graph = rig.graph;
  const auto twice =
      graph.stage<int>("twice", rig.source, seda::ordered, [](int event, auto& emit) {
        emit(event);
        emit(-event);
      });
  Gate gate;
  const Plain hold_one = [&](const int& event, auto) {
    return event == -700 ? (gate.pass(), 0) : 0;
  };
  graph.ignore(graph.stage("slow", twice, seda::parallel, hold_one, {.workers = 2}));
  std::atomic<bool> told_to_store = false;
  graph.sink("bulk", rig.source, seda::serial, seda::batched([&](seda::Batch<int>& batch) {
               told_to_store = told_to_store || batch.awaits_storage();
             }));
  seda::Pipeline pipeline{std::move(graph)};
  rig.ends.await(1999);
  CHECK(std::ranges::count(rig.with(Fate::acknowledged), 700) == 0);
  gate.open();
  CHECK(accounted(pipeline.wait()).ok());
  CHECK(rig.with(Fate::acknowledged) == range(1, 2000));
  CHECK(told_to_store);
}

TEST_CASE("a failure is acknowledged only if a reader of `failed` has handled it") {
  Acknowledging rig{4};
  const Plain picky = [](const int& event, auto) {
    return event > 2 ? throw std::runtime_error{"no"} : event;
  };
  const auto stage =
      rig.graph.stage("picky", rig.source, seda::serial, picky, {.retry = seda::Retry{2, 1ms}});
  rig.graph.ignore(stage);
  std::vector failed{3, 4};
  SUBCASE("with none") {}
  SUBCASE("with one that fails in turn") {
    failed = {4};
    rig.graph.sink(
        "dead-letters", stage.failed(), seda::serial,
        [](const seda::Failure<int>& failure) { failure.event == 4 ? throw 7 : void(); });
  }
  run(std::move(rig.graph), Log::discarded());
  CHECK(rig.with(Fate::failed) == failed);
  CHECK(rig.with(Fate::acknowledged) == range(1, failed.front() - 1));
}

TEST_CASE("an event that a policy drops is acknowledged, and one that a stop abandons is not") {
  Acknowledging rig{50};
  Gate gate;
  const auto sink =
      rig.graph.sink("held", rig.source, seda::serial, [&](int) { gate.pass(); },
                     {.queue = {.capacity = 20, .when_full = seda::WhenFull::drop_oldest}});
  Collector<seda::Failure<int>> failures;
  rig.graph.sink("dead-letters", sink.failed(), seda::serial, std::ref(failures));
  seda::Pipeline pipeline{std::move(rig.graph), Log::discarded()};
  gate.await_arrivals(1);
  rig.ends.await(39);
  pipeline.abandon(1h);
  failures.await(19);
  gate.open();
  accounted(pipeline.wait());
  const std::vector<int> abandoned = rig.with(Fate::abandoned);
  CHECK(abandoned.size() >= 9);
  CHECK(abandoned.front() >= 41);
  CHECK(rig.with(Fate::acknowledged).size() + abandoned.size() == 50);
}

TEST_CASE("a handler that keeps events can keep their receipts") {
  Acknowledging rig{10};
  Gate gate;
  rig.graph.sink("sink", rig.graph.stage<int>("hoard", rig.source, seda::serial, Hoarder{}),
                 seda::serial, [&](int) { gate.pass(); });
  seda::Pipeline pipeline{std::move(rig.graph)};
  gate.await_arrivals(1);
  CHECK(rig.ends.values().empty());
  gate.open();
  CHECK(pipeline.wait().ok());
  CHECK(rig.with(Fate::acknowledged) == range(1, 10));
}

}  // namespace test
