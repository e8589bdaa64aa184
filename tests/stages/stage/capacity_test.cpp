#include <thread>
#include <utility>

#include "support/pipelines.hpp"

namespace test {
namespace {

using seda::SendStatus;

// An input into one sink, whose worker is held inside the event 0.
struct HeldSink {
  explicit HeldSink(seda::QueueOptions queue, int warm_up = 0) {
    const auto handler = [this](int event) {
      if (event == 0) {
        gate.pass();
      } else if (event > 0) {
        seen(event);
      }
    };
    graph.sink("sink", input, seda::serial, handler, {.queue = queue});
    pipeline = std::make_unique<seda::Pipeline>(std::move(graph));
    for (int i = 0; i < warm_up; ++i) {  // So that runs are long.
      input.send(-1);
    }
    wait_until([&] { return pipeline->report().stage("sink").held == 0; });
    input.send(0);
    gate.await_arrivals(1);
  }

  seda::StageReport finish() {
    gate.open();
    return accounted(pipeline->stop()).stage("sink");
  }

  Gate gate;
  Collector<int> seen;
  seda::Graph graph;
  seda::Input<int> input = graph.input<int>("input");
  std::unique_ptr<seda::Pipeline> pipeline;
};

}  // namespace

TEST_SUITE_BEGIN("hand-off");

TEST_CASE("exactly as many events wait as the capacity says") {
  for (const std::size_t capacity : {1U, 33U, 1025U, 100'000U}) {
    for (const int senders : {1, 64}) {
      INFO(capacity, " places, ", senders, " senders");
      HeldSink held{{.capacity = capacity}, 2000};
      std::atomic<std::size_t> accepted = 0;
      for (int generation = 0; generation < 2; ++generation) {
        std::vector<std::jthread> threads(static_cast<std::size_t>(senders));
        for (std::jthread& thread : threads) {
          thread = std::jthread{[&] {
            while (held.input.try_send(1) == SendStatus::accepted) {
              ++accepted;
            }
          }};
        }
      }
      CHECK(accepted == capacity);
      CHECK(held.pipeline->report().stage("sink").queued == capacity);
      CHECK(held.finish().received == 2001 + capacity);
    }
  }
}

TEST_CASE("two inputs share one queue's capacity exactly") {
  seda::Graph graph;
  const auto left = graph.input<int>("left");
  const auto right = graph.input<int>("right");
  Gate gate;
  graph.sink("sink", seda::merge(left, right), seda::serial, [&](int) { gate.pass(); },
             {.queue = {.capacity = 10}});
  seda::Pipeline pipeline{std::move(graph)};
  left.send(0);
  gate.await_arrivals(1);
  left.send(1);
  int accepted = 1;
  while (right.try_send(2) == SendStatus::accepted) {
    ++accepted;
  }
  CHECK(accepted == 10);
  CHECK(left.try_send(1) == SendStatus::full);
  gate.open();
  CHECK(accounted(pipeline.stop()).stage("sink").completed == 11);
}

TEST_CASE("a full queue drops or rejects the right events") {
  const auto overflow = [](seda::WhenFull policy, const std::vector<int>& kept, int refusals) {
    for (const int warm_up : {0, 2000}) {
      HeldSink held{{.capacity = 10, .when_full = policy}, warm_up};
      const seda::StageReport before = held.pipeline->report().stage("sink");
      int refused = 0;
      for (const int event : range(1, 100)) {
        refused += held.input.send(event) == SendStatus::full ? 1 : 0;
      }
      const seda::StageReport after = held.finish();
      CHECK(held.seen.values() == kept);
      CHECK(refused == refusals);
      CHECK(after.received - before.received == 100 - refusals);
      CHECK(after.dropped - before.dropped == 90 - refusals);
    }
  };
  overflow(seda::WhenFull::drop_oldest, range(91, 100), 0);
  overflow(seda::WhenFull::drop_newest, range(1, 10), 0);
  overflow(seda::WhenFull::reject, range(1, 10), 90);
}

TEST_CASE("a waiting sender gets in, times out, or is told that the input closed") {
  HeldSink held{{.capacity = 1}};
  held.input.send(1);
  CHECK(held.input.send_for(2, 5ms) == SendStatus::full);
  SendStatus status{};
  std::jthread sender{[&] { status = held.input.send(3); }};
  SUBCASE("room") {
    held.gate.open();
    sender.join();
    CHECK(status == SendStatus::accepted);
    CHECK(held.finish().completed == 3);
  }
  SUBCASE("close") {
    held.input.close();
    sender.join();
    CHECK(status == SendStatus::closed);
    CHECK(held.finish().completed == 2);
  }
}

TEST_CASE("bytes are bounded too, and an oversized event passes alone") {
  constexpr std::size_t mebibyte = 1 << 20;
  seda::Graph graph;
  const auto input = graph.input<std::string>("input");
  Gate gate;
  Collector<std::size_t> sizes;
  const auto handler = [&](const std::string& event) {
    gate.pass();
    sizes(event.size());
  };
  graph.sink("sink", input, seda::serial, handler, {.queue = {.max_bytes = 16 * mebibyte}});
  seda::Pipeline pipeline{std::move(graph)};
  input.send("held");
  gate.await_arrivals(1);
  std::size_t expected = 1;
  SUBCASE("many") {
    while (input.try_send(std::string(2 * mebibyte, 'x')) == SendStatus::accepted) {
      ++expected;
    }
    CHECK(expected == 9);
  }
  SUBCASE("one") {
    CHECK(input.try_send(std::string(20 * mebibyte, 'x')) == SendStatus::accepted);
    CHECK(input.try_send("small") == SendStatus::full);
    ++expected;
  }
  gate.open();
  accounted(pipeline.stop());
  CHECK(sizes.values().size() == expected);
}

TEST_CASE("behind a stalled sink, a worker holds no more than one run beyond the capacity") {
  const auto check = [](std::size_t capacity, std::size_t event_bytes, int waiting, int run) {
    INFO(capacity, " places, ", event_bytes, " bytes each");
    seda::Graph graph;
    std::atomic<int> made = 0;
    const int count = waiting + run + 20;
    const auto maker = graph.stage("maker", count_to(graph, count), seda::serial, [&](int) {
      ++made;
      return std::string(event_bytes, 'x');
    });
    Gate gate;
    graph.sink("sink", maker, seda::serial, [&](const std::string&) { gate.pass(); },
               {.queue = {.capacity = capacity, .max_bytes = 16 << 20}});
    seda::Pipeline pipeline{std::move(graph)};
    gate.await_arrivals(1);
    wait_until([&] {
      const seda::Report now = pipeline.report();
      return std::cmp_equal(now.stage("sink").queued, waiting) &&
             now.stage("maker").workers_downstream == 1;
    });
    CHECK(made <= 1 + waiting + run + 1);  // With the sink's own, and the one past the limit.
    gate.open();
    CHECK(accounted(pipeline.wait()).stage("sink").completed == count);
  };
  check(100, 0, 100, 50);
  check(10'000, 0, 10'000, 2048);
  check(4096, 128 << 10, 128, 8);
  check(4096, 2 << 20, 8, 0);
}

TEST_CASE("a frozen branch that blocks loses nothing, and is named") {
  seda::Graph graph;
  const auto source = count_to(graph, 5000);
  Gate gate;
  Collector<int> healthy;
  Collector<int> thawed;
  const auto freeze = [&](int event) {
    gate.pass();
    thawed(event);
  };
  graph.sink("frozen", source, seda::serial, freeze, {.queue = {.capacity = 10}});
  graph.sink("healthy", source, seda::serial, std::ref(healthy));
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return pipeline.report().bottleneck == "frozen"; });
  CHECK(healthy.values().size() < 5000);
  gate.open();
  CHECK(accounted(pipeline.wait()).ok());
  CHECK(healthy.values() == range(1, 5000));
  CHECK(thawed.values() == range(1, 5000));
}

TEST_CASE("a frozen branch that sheds events does not hold up its sibling") {
  for (const auto policy :
       {seda::WhenFull::reject, seda::WhenFull::drop_newest, seda::WhenFull::drop_oldest}) {
    seda::Graph graph;
    const auto source = count_to(graph, 5000);
    Gate gate;
    Collector<int> healthy;
    Collector<int> elsewhere;
    const auto frozen = graph.sink("frozen", source, seda::serial,
                                   [&](int event) {
                                     gate.pass();
                                     elsewhere(event);
                                   },
                                   {.queue = {.capacity = 10, .when_full = policy}});
    graph.sink("healthy", source, seda::serial, std::ref(healthy));
    graph.sink("rejects", frozen.failed(), seda::serial,
               [&](const seda::Failure<int>& failure) { elsewhere(failure.event.value_or(0)); },
               {.queue = {.capacity = 1}});
    seda::Pipeline pipeline{std::move(graph)};
    healthy.await(5000);
    gate.open();
    const seda::Report report = accounted(pipeline.wait());
    CHECK(report.ok());
    CHECK(healthy.values() == range(1, 5000));
    CHECK(report.stage("frozen").received == 5000);
    CHECK(elsewhere.values().size() + report.stage("frozen").dropped == 5000);
    if (policy == seda::WhenFull::reject) {
      CHECK(sorted(elsewhere.values()) == range(1, 5000));
    }
  }
}

TEST_CASE("a send to several readers reaches all of them or none") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  graph.sink("roomy", input, seda::serial, [](int) {});
  graph.sink("tight", input, seda::serial, [&](int) { gate.pass(); }, {.queue = {.capacity = 3}});
  seda::Pipeline pipeline{std::move(graph)};
  input.send(0);
  gate.await_arrivals(1);
  while (input.try_send(1) == SendStatus::accepted) {
  }
  gate.open();
  const seda::Report report = accounted(pipeline.stop());
  CHECK(report.stage("roomy").received == 4);
  CHECK(report.stage("tight").received == 4);
}

TEST_SUITE_END();

}  // namespace test
