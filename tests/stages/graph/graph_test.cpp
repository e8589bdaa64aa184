#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <thread>

#include "support/pipelines.hpp"

namespace test {
namespace {

int twice(int n) { return 2 * n; }

// Emits sums of three events, and the remainder when it is flushed.
struct SumsOfThree {
  void operator()(int n, seda::Emit<int>& emit) {
    sum += n;
    if (++count % 3 == 0) {
      emit(flush());
    }
  }
  int flush() { return std::exchange(sum, 0); }

  int sum = 0;
  int count = 0;
};

}  // namespace

TEST_CASE("a handler may take any of the documented forms") {
  seda::Graph graph;
  const seda::StageOptions tight{.queue = {.capacity = 1}};
  seda::Stream<int> stream = count_to(graph, 8);
  stream = graph.stage("function", stream, seda::ordered, twice, tight);
  stream = graph.stage("generic", stream, seda::ordered, [](auto n) { return n / 2; }, tight);
  stream = graph.stage(
      "optional", stream, seda::serial,
      [](const int& n, std::stop_token) { return n == 8 ? std::nullopt : std::optional{n}; },
      tight);
  stream = graph.stage<int>(
      "emit", stream, seda::dedicated, [](int n, auto& emit, std::stop_token) { emit(n); }, tight);
  stream = graph.stage<int>("stateful", stream, seda::serial, SumsOfThree{}, tight);
  Collector<int> seen;
  graph.sink("sink", stream, seda::serial, std::ref(seen), tight);
  const seda::Report report = run(std::move(graph));
  CHECK(report.ok());
  CHECK(seen.values() == std::vector{6, 15, 7});
  CHECK(report.stage("optional").completed == 8);
  CHECK(report.stage("optional").emitted == 7);
}

TEST_CASE("events may be move-only, and a refused one stays with its sender") {
  using Boxes = std::vector<std::unique_ptr<int>>;
  seda::Graph graph;
  const auto input = graph.input<std::unique_ptr<int>>("input");
  const auto boxed = graph.stage("box", input, seda::parallel, [](std::unique_ptr<int> event) {
    Boxes boxes;
    boxes.push_back(std::move(event));
    return boxes;
  });
  int sum = 0;
  graph.sink("sink", boxed, seda::serial, [&](const Boxes& boxes) { sum += *boxes.front(); });
  CHECK_THROWS_AS(input.send(nullptr), std::logic_error);
  {
    const seda::Pipeline pipeline{std::move(graph)};
    input.send(std::make_unique<int>(7));
  }
  CHECK(sum == 7);
  auto late = std::make_unique<int>(8);
  CHECK(input.send(std::move(late)) == seda::SendStatus::closed);
  CHECK(late != nullptr);  // NOLINT(bugprone-use-after-move): that it was not moved is the point.
}

TEST_CASE("named outputs, fan-out and fan-in deliver each event where it belongs") {
  seda::Graph graph;
  const auto parity =
      graph.split<int>("parity", count_to(graph, 1000), seda::ordered, {"even", "odd"},
                       [](int n, auto& emit) { n % 2 == 0 ? emit.to("even", n) : emit.to(1U, n); });
  Collector<int> even;
  Collector<int> all;
  graph.sink("even", parity["even"], seda::serial, std::ref(even));
  graph.sink("all", seda::merge(parity["even"], parity["odd"]), seda::parallel, std::ref(all));
  CHECK(run(std::move(graph)).stage("parity").emitted == 1000);
  std::vector<int> expected = range(1, 500);
  std::ranges::transform(expected, expected.begin(), twice);
  CHECK(even.values() == expected);
  CHECK(sorted(all.values()) == range(1, 1000));
}

TEST_CASE("a stage's code runs only on its own threads, which bear its name") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  const auto own_name = [] {
    std::array<char, 16> name{};
    ::pthread_getname_np(::pthread_self(), name.data(), name.size());
    return std::string{name.data()};
  };
  std::set<std::string> names;
  std::set<std::thread::id> threads;
  const auto first = graph.stage("first", input, seda::parallel, [&](int) { return own_name(); });
  graph.sink("second", first, seda::dedicated,
             [&](const std::string& name) {
               names.insert(name + " " + own_name());
               threads.insert(std::this_thread::get_id());
             },
             {.idle_timeout = 1us});
  seda::Pipeline pipeline{std::move(graph)};
  for (const int n : range(1, 5000)) {
    input.send(n);
  }
  accounted(pipeline.stop());
  CHECK(names == std::set<std::string>{"first second"});
  CHECK(threads.size() == 1);
}

TEST_CASE("a graph that cannot run is refused with the cause") {
  seda::Graph graph;
  const auto source = count_to(graph, 1);
  const auto nothing = [](int) {};
  const auto refusal = [](const std::function<void()>& attempt) -> std::string {
    try {
      attempt();
    } catch (const seda::GraphError& error) {
      return error.what();
    }
    return "accepted";
  };
  const auto add = [&](const seda::Stream<int>& upstream, seda::Mode mode,
                       const seda::StageOptions& options) {
    return refusal([&] { graph.sink("sink", upstream, mode, nothing, options); });
  };
  const auto start = [&] { return refusal([&] { seda::Pipeline{std::move(graph)}; }); };

  CHECK_CONTAINS(refusal([&] { count_to(graph, 1); }), "two stages named 'source'");
  CHECK_CONTAINS(add(source, seda::parallel, {.workers = {4, 2}}), "min <= max");
  CHECK_CONTAINS(add(source, seda::serial, {.workers = 4}), "exactly one worker");
  CHECK_CONTAINS(add(source, seda::serial, {.queue = {.capacity = 0}}), "capacity");
  CHECK_CONTAINS(add(seda::merge(source, source), seda::serial, {}), "'source' twice");
  seda::Graph other;
  CHECK_CONTAINS(add(count_to(other, 1), seda::serial, {}), "another graph");
  SUBCASE("an unread output") { CHECK_CONTAINS(start(), "nothing reads 'source'"); }
  SUBCASE("fan-out of a move-only event") {
    const auto boxes =
        graph.stage("box", source, seda::serial, [](int n) { return std::make_unique<int>(n); });
    graph.sink("a", boxes, seda::serial, [](const auto&) {});
    graph.sink("b", boxes, seda::serial, [](const auto&) {});
    CHECK_CONTAINS(start(), "cannot be copied");
  }
}

}  // namespace test
