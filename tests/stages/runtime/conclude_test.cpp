#include "support/pipelines.hpp"

namespace test {
namespace {

struct Concluding {
  void operator()(seda::Batch<int>& /*batch*/) const {}
  void conclude(const seda::Report& report, const seda::LogSink& log) const { end(report, log); }

  std::function<void(const seda::Report&, const seda::LogSink&)> end;
};

void add_concluding(seda::Graph& graph, const std::string& name, decltype(Concluding::end) end) {
  graph.sink(name, count_to(graph, 10, name + "'s source"), seda::serial,
             seda::batched(Concluding{std::move(end)}));
}

}  // namespace

TEST_CASE("conclude sees the whole run, and what an earlier conclude threw") {
  seda::Graph graph;
  std::vector<seda::Report> seen;
  add_concluding(graph, "first", [&](const seda::Report& report, const seda::LogSink& log) {
    seen.push_back(report);
    log("the draft is kept");
    throw std::runtime_error{"cannot rename"};
  });
  add_concluding(graph, "second",
                 [&](const seda::Report& report, const seda::LogSink&) { seen.push_back(report); });
  Log log;
  const seda::Report report = run(std::move(graph), log.options());
  REQUIRE(seen.size() == 2);
  CHECK(seen[0].ok());
  CHECK(seen[0].stage("second").completed == 10);
  CHECK_FALSE(seen[1].ok());
  CHECK(report.errors == std::vector<std::string>{"first: cannot rename"});
  CHECK(log.text() == "first: the draft is kept\nfirst: cannot rename\n");
}

TEST_CASE("a conclude that hangs does not hold up a stop") {
  seda::Graph graph;
  Gate gate;
  add_concluding(graph, "sink", [&](const seda::Report&, const seda::LogSink&) { gate.pass(); });
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  gate.await_arrivals(1);
  CHECK(pipeline.stop(1ms).stage("sink").stuck);
  gate.open();
}

TEST_CASE("conclude is not called on a handler that is stuck") {
  struct Hanging {
    void operator()(int /*event*/) { gate.pass(); }
    void conclude(const seda::Report& /*report*/) { concluded = true; }
    Gate gate;
    bool concluded = false;
  } handler;
  bool hangs = false;
  SUBCASE("it returns") { handler.gate.open(); }
  SUBCASE("it hangs") { hangs = true; }
  seda::Graph graph;
  graph.sink("sink", count_to(graph, 1), seda::serial, std::ref(handler));
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  handler.gate.await_arrivals(1);
  pipeline.stop(hangs ? 1ms : 1h);
  CHECK(handler.concluded != hangs);
  handler.gate.open();
}

}  // namespace test
