#include <format>

#include "support/pipelines.hpp"

namespace test {
namespace {

using Texts = std::vector<std::string>;

// Emits until it is stopped, and says that there was more.
seda::Stream<int> unfinished_source(seda::Graph& graph) {
  return graph.source<int>("source", [](seda::SourceEmit<int>& emit, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      emit(1);
    }
    emit.unread("from page 7");
  });
}

}  // namespace

TEST_CASE("input that a source skips is counted, and is no fault") {
  seda::Graph graph;
  graph.ignore(graph.source<int>("source", [](seda::SourceEmit<int>& emit) {
    emit.skip();
    emit.skip(4);
  }));
  const seda::Report report = run(std::move(graph));
  CHECK(report.ok());
  CHECK(report.stage("source").skipped == 5);
  CHECK(report.stage("source").ticks_skipped == 0);
}

TEST_CASE("a source's errors fail the run without ending it, and are bounded") {
  seda::Graph graph;
  const auto source = graph.source<int>("source", [](seda::SourceEmit<int>& emit) {
    for (const int page : range(1, 130)) {
      emit.error(std::format("page {} is gone", page));
      emit(page);
    }
  });
  graph.sink("sink", source, seda::serial, [](int) {});
  Log log;
  const seda::Report report = run(std::move(graph), log.options());
  CHECK(report.went_wrong());
  CHECK_FALSE(report.stopping);
  CHECK(report.stage("sink").completed == 130);
  REQUIRE(report.errors.size() == 101);
  CHECK(report.errors.front() == "source: page 1 is gone");
  CHECK(report.errors.back() == "source: and 30 more");
  CHECK_CONTAINS(log.text(), "source: page 100 is gone");
}

TEST_CASE("a source that is stopped before its end makes the run no success") {
  seda::Graph graph;
  graph.sink("sink", unfinished_source(graph), seda::serial, [](int) {});
  Log log;
  const seda::Report report = seda::Pipeline{std::move(graph), log.options()}.stop();
  CHECK(report.unread == Texts{"source: from page 7"});
  CHECK_FALSE(report.ok());
  CHECK_FALSE(report.went_wrong());
  CHECK_CONTAINS(log.text(), "from page 7");
}

TEST_CASE("input is not missed by an output that was closed, but is by any other") {
  for (const bool other_output : {false, true}) {
    seda::Graph graph;
    const auto source = unfinished_source(graph);
    graph.sink("pipe", source, seda::serial, [](int) { throw seda::OutputClosed{}; });
    if (other_output) {
      graph.sink("file", source, seda::serial, [](int) {});
    }
    CHECK(run(std::move(graph), Log::discarded()).ok() != other_output);
  }
}

}  // namespace test
