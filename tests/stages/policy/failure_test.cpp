#include "support/pipelines.hpp"

namespace test {

TEST_CASE("an exception fails its event and nothing else") {
  seda::Graph graph;
  const auto stage = graph.stage("stage", count_to(graph, 6), seda::ordered, [](int n) {
    if (n == 2) {
      throw std::runtime_error{"two"};
    }
    return n == 4 ? throw 4 : n;
  });
  Collector<int> seen;
  Collector<seda::Failure<int>> failed;
  graph.sink("sink", stage, seda::serial, std::ref(seen));
  graph.sink("failed", stage.failed(), seda::serial, std::ref(failed));
  const seda::Report report = run(std::move(graph));
  CHECK(report.ok());
  CHECK(report.stage("stage").failed == 2);
  CHECK(seen.values() == std::vector{1, 3, 5, 6});
  const auto failures = failed.values();
  REQUIRE(failures.size() == 2);
  CHECK(failures[0].stage == "stage");
  CHECK(failures[0].reason == "two");
  CHECK(failures[0].attempts == 1);
  CHECK(failures[0].event == 2);
  CHECK(failures[1].reason == "an exception of type int");
  CHECK_THROWS_AS(std::rethrow_exception(failures[1].error), int);
}

TEST_CASE("`failed` carries the event unless the handler consumed it") {
  const auto failure_from = [](auto handler) {
    seda::Graph graph;
    const auto source = graph.source<std::string>("source", [](auto& emit) { emit("text"); });
    Collector<seda::Failure<std::string>> failed;
    graph.sink("failed", graph.sink("sink", source, seda::serial, handler).failed(), seda::serial,
               std::ref(failed));
    run(std::move(graph));
    return failed.values().at(0).event;
  };
  CHECK(failure_from([](const std::string&) { throw std::exception{}; }) == "text");
  CHECK(failure_from([](std::string_view) { throw std::exception{}; }) == "text");
  CHECK(failure_from([](const auto&) { throw std::exception{}; }) == "text");
  CHECK(failure_from([](std::string&&) { throw std::exception{}; }) == std::nullopt);
  CHECK(failure_from([](std::string text) { throw std::runtime_error{text.append("!")}; }) ==
        std::nullopt);
}

TEST_CASE("failures that nothing reads are logged as text, at a limited rate") {
  seda::Graph graph;
  graph.sink("sink", count_to(graph, 1000), seda::serial,
             [](int) { throw std::runtime_error{"a\x1b[2J\nb"}; });
  Log log;
  const seda::Report report = run(std::move(graph), log.options());
  CHECK_FALSE(report.ok());
  CHECK(report.stage("sink").unhandled == 1000);
  CHECK_CONTAINS(log.text(), "sink: a\\x1b[2J\\x0ab\n");
  CHECK_CONTAINS(log.text(), "more failed, not shown");
  CHECK(log.text().size() < 5000);
}

TEST_CASE("a log sink that throws harms nothing") {
  seda::Graph graph;
  graph.sink("sink", count_to(graph, 3), seda::serial, [](int) { throw 1; });
  CHECK(run(std::move(graph), {.log = [](std::string_view) { throw 2; }}).stage("sink").failed ==
        3);
}

TEST_CASE("an error outside any event drains the pipeline and is reported") {
  struct BadFlush {
    void operator()(int) const {}
    void flush() const { std::rethrow_exception(error); }

    std::exception_ptr error;
  };
  seda::Graph graph;
  std::string expected;
  graph.sink("idle", graph.input<int>("never closed"), seda::serial, [](int) {});
  SUBCASE("source") {
    const auto source = graph.source<int>("culprit", [](auto& emit) {
      emit(1);
      throw std::runtime_error{"in the source"};
    });
    graph.sink("sink", source, seda::serial, [](int) {});
    expected = "culprit: in the source";
  }
  SUBCASE("loop") {
    graph.loop("culprit", [](std::stop_token) { throw 1; });
    expected = "culprit: an exception of type int";
  }
  SUBCASE("flush") {
    BadFlush handler{std::make_exception_ptr(std::runtime_error{"at the flush"})};
    expected = "culprit: at the flush";
    SUBCASE("of an exception") {}
    SUBCASE("of an int") {
      handler.error = std::make_exception_ptr(1);
      expected = "culprit: an exception of type int";
    }
    graph.sink("culprit", count_to(graph, 1), seda::serial, handler);
  }
  SUBCASE("FatalError") {
    graph.sink("culprit", count_to(graph, 5), seda::serial,
               [](int) { throw seda::FatalError{"for good"}; });
    expected = "culprit: for good";
  }
  Log log;
  const seda::Report report = run(std::move(graph), log.options());
  CHECK(report.errors == std::vector{expected});
  CHECK(log.text() == expected + "\n");
  CHECK(report.total(&seda::StageReport::abandoned) == 0);
}

TEST_CASE("single events of a batch can fail, and an exception spares those committed") {
  seda::Graph graph;
  const auto handler = [](seda::Batch<int>& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (batch[i] == 2) {
        batch.fail(i, "two");
      } else if (batch[i] >= 9) {
        batch.commit(i);
        throw std::runtime_error{"nine or more"};
      }
    }
  };
  const auto sink = graph.sink("sink", count_to(graph, 10), seda::serial, seda::batched(handler));
  Collector<int> failed;
  graph.sink("failed", sink.failed(), seda::serial,
             [&](const seda::Failure<int>& failure) { failed(failure.event.value_or(0)); });
  CHECK(run(std::move(graph)).stage("sink").completed == 7);
  CHECK(failed.values() == std::vector{2, 9, 10});
}

}  // namespace test
