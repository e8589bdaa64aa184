#include <algorithm>
#include <random>
#include <thread>

#include "stages/rig.hpp"

namespace test {
namespace {

using Bulk = std::function<void(seda::Batch<int>&, seda::Emit<int>&, std::stop_token)>;

void pass_on(seda::Batch<int>& batch, seda::Emit<int>& emit, const std::stop_token& = {}) {
  for (const int event : batch) {
    emit(event);
  }
}

// An input, and the batches that a stage makes of it.
struct Batches {
  explicit Batches(seda::Batching batching, seda::QueueOptions queue = {})
      : input{graph.input<std::string>("input")} {
    gate.open();
    const auto note = [this](seda::Batch<std::string>& batch) {
      gate.pass();
      sizes(batch.size());
    };
    graph.sink("sink", input, seda::serial, seda::batched(note),
               {.queue = queue, .batch = batching});
    pipeline = std::make_unique<seda::Pipeline>(std::move(graph));
  }

  void send(int count, const std::string& event = {}) const {
    for (int i = 0; i < count; ++i) {
      input.send(event);
    }
  }

  seda::Graph graph;
  seda::Input<std::string> input;
  Gate gate;
  Collector<std::size_t> sizes;
  std::unique_ptr<seda::Pipeline> pipeline;
};

using Sizes = std::vector<std::size_t>;

}  // namespace

TEST_CASE("a full batch goes at once, and a stop flushes the rest") {
  Batches rig{{.size = 3000, .wait = 1h}};
  rig.send(7000);
  rig.sizes.await(2);
  CHECK(accounted(rig.pipeline->stop(1h)).ok());
  CHECK(rig.sizes.values() == Sizes{3000, 3000, 1000});
}

TEST_CASE("a batch that does not fill goes when its oldest event has waited long enough") {
  Batches rig{{.size = 1000, .wait = 200ms}};
  const seda::TimePoint start = seda::Clock::now();
  while (rig.sizes.values().empty()) {  // Later events do not put it off.
    rig.send(1);
    std::this_thread::sleep_for(50ms);
  }
  CHECK(seda::Clock::now() - start >= 200ms);
  CHECK(rig.sizes.values().front() <= 20);
}

TEST_CASE("with no size of its own, a batch is what is waiting, up to 2,048 events") {
  Batches rig{{}, {.capacity = 10'000}};
  rig.gate.close();
  rig.send(10'000);
  rig.gate.open();
  accounted(rig.pipeline->stop());
  CHECK(std::ranges::max(rig.sizes.values()) == 2048);
}

TEST_CASE("with no size of its own, a batch takes no more events once it has 1 MiB") {
  Batches rig{{}, {}};
  rig.gate.close();
  rig.send(20, std::string(2 << 20, 'x'));
  rig.gate.open();
  accounted(rig.pipeline->stop());
  CHECK(rig.sizes.values() == Sizes(20, 1));
}

TEST_CASE("a batch does not wait for events that its queue has no room for") {
  Batches rig{{.size = 100, .wait = 1h}, {.max_bytes = 1000}};
  rig.send(1, std::string(400, 'x'));
  rig.send(1, std::string(900, 'x'));
  rig.sizes.await(2);
  CHECK(rig.sizes.values() == Sizes{1, 1});
}

TEST_CASE("a stop flushes a batch even while the stage before it is stuck") {
  Gate gate;
  Collector<int> seen;
  seda::Graph graph;
  const auto stuck = graph.stage("stuck", count_to(graph, 3), seda::serial, [&](int event) {
    event == 3 ? gate.pass() : void();
    return event;
  });
  const auto batches = graph.stage<int>("batches", stuck, seda::serial,
                                        seda::batched(Bulk{pass_on}), {.batch = {100, 1h}});
  graph.sink("seen", batches, seda::serial, std::ref(seen));
  seda::Pipeline pipeline{std::move(graph)};
  gate.await_arrivals(1);
  pipeline.request_stop(1h);
  seen.await(2);
  gate.open();
  CHECK(pipeline.wait().ok());
}

TEST_CASE("a batch that throws is retried, and keeps its place in the order") {
  std::atomic<int> calls = 0;
  const Bulk handler = [&](auto& batch, auto& emit, auto) {
    if (++calls % 3 == 0) {
      batch[0] = -1;  // The retry gets the event as it was.
      throw std::runtime_error{"again"};
    }
    pass_on(batch, emit);
  };
  for (const seda::Mode mode : {seda::serial, seda::ordered}) {
    Rig rig{2000,
            mode,
            seda::batched(handler),
            {.workers = mode == seda::serial ? 1U : 4U,
             .retry = seda::Retry{100, 1ms, 1ms},
             .batch = {70, 1ms}}};
    CHECK(rig.end().retried > 0);
    CHECK(rig.out.values() == range(1, 2000));
  }
}

TEST_CASE("an event that fails alone is retried only where order is free") {
  std::atomic<bool> failed = false;
  const Bulk handler = [&](auto& batch, auto&, auto) {
    if (!failed.exchange(true)) {
      batch.fail(1, "throttled");
    }
  };
  const seda::StageOptions options{.retry = seda::Retry{2, 1ms}, .batch = {5, 1h}};
  SUBCASE("parallel") {
    CHECK(Rig{5, seda::parallel, seda::batched(handler), options}.end().completed == 5);
  }
  SUBCASE("serial") {
    Rig rig{5, seda::serial, seda::batched(handler), options};
    CHECK(rig.end().completed == 4);
    CHECK(rig.failed() == std::vector{2});
  }
}

TEST_CASE("a batch that times out fails as a whole, and counts once against a breaker") {
  Gate gate;
  bool heeds_token = true;
  SUBCASE("if it returns") {}
  SUBCASE("if it is stuck") { heeds_token = false; }
  const Bulk handler = [&](auto& batch, auto& emit, const std::stop_token& stop) {
    if (batch[0] == 1) {
      heeds_token ? wait_until([&] { return stop.stop_requested(); }) : gate.pass();
    }
    pass_on(batch, emit);
  };
  Rig rig{30,
          seda::ordered,
          seda::batched(handler),
          {.timeout = 500ms, .breaker = seda::Breaker{2, 1h}, .batch = {10, 1h}}};
  CHECK(rig.end().failed == 10);
  CHECK(rig.failed() == range(1, 10));
  CHECK(rig.out.values() == range(11, 30));
  gate.open();
}

TEST_CASE("batches of a keyed stage keep each key in order") {
  Rig rig{20'000,
          seda::keyed([](int event) { return event % 2; }),
          seda::batched(Bulk{pass_on}),
          {.workers = 4, .batch = {50, 1ms}}};
  CHECK(rig.end().completed == 20'000);
  for (const int key : {0, 1}) {
    std::vector<int> events = rig.out.values();
    std::erase_if(events, [key](int event) { return event % 2 != key; });
    CHECK(events.size() == 10'000);
    CHECK(std::ranges::is_sorted(events));
  }
}

TEST_CASE(
    "a diamond with a batching stage gives each accepted event once, whenever it is stopped") {
  std::mt19937 random{5};
  for (int round = 0; round < 100; ++round) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    const auto left = graph.stage<int>("left", input, seda::ordered, seda::batched(Bulk{pass_on}),
                                       {.batch = {1 + (random() % 50), 1h}});
    const auto right =
        graph.stage("right", input, seda::parallel, [](int event) { return -event; });
    Collector<int> seen;
    graph.sink("join", seda::merge(left, right), seda::serial, std::ref(seen));
    seda::Pipeline pipeline{std::move(graph)};
    int accepted = 0;
    std::jthread sender{[&] {
      while (input.send(accepted + 1) == seda::SendStatus::accepted) {
        ++accepted;
      }
    }};
    std::this_thread::sleep_for(1us * (random() % 2000));
    REQUIRE(accounted(pipeline.stop(1h)).ok());
    sender.join();
    std::vector<int> expected = range(-accepted, accepted);
    std::erase(expected, 0);
    REQUIRE(sorted(seen.values()) == expected);
  }
}

TEST_CASE("options that make no sense with the handler are refused") {
  const auto refusal = [](const auto& handler, const seda::StageOptions& options,
                          const seda::ModeFor<int>& mode = seda::parallel) -> std::string {
    try {
      Rig{1, mode, handler, options};
    } catch (const seda::GraphError& error) {
      return error.what();
    }
    return "none";
  };
  const auto bulk = seda::batched(Bulk{});
  CHECK_CONTAINS(refusal(bulk, {.batch = {5000}}), "to queue.capacity, which is 4096");
  CHECK_CONTAINS(refusal(bulk, {.latency_target = 1s, .batch = {5, 1s}}), "would reject");
  CHECK_CONTAINS(refusal(Plain{}, {.batch = {5}}), "is for a handler of batches");
  CHECK_CONTAINS(refusal(Plain{}, {.in_flight = 5}), "is for an async handler");
  CHECK_CONTAINS(refusal(Plain{}, {}, seda::priority(std::identity{}, seda::ordered)),
                 "cannot both");
}

TEST_CASE("a part of a batch gets a worker of its own while another is held up") {
  Gate gate;
  const Bulk handler = [&](auto& batch, auto& emit, auto) {
    batch[0] == 1 ? gate.pass() : void();
    pass_on(batch, emit);
  };
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  graph.sink("seen",
             graph.stage<int>("batches", input, seda::parallel, seda::batched(handler),
                              {.workers = 2, .batch = {10, 1ms}}),
             seda::serial, std::ref(seen));
  const seda::Pipeline pipeline{std::move(graph)};
  input.send(1);
  gate.await_arrivals(1);
  input.send(2);
  seen.await(1);
  CHECK(seen.values() == std::vector{2});
  gate.open();
}

TEST_CASE("events that have waited for their keys still leave in full batches") {
  Gate gate;
  Collector<std::size_t> sizes;
  const Bulk handler = [&](auto& batch, auto&, auto) {
    gate.pass();
    sizes(batch.size());
  };
  Rig rig{500,
          seda::keyed([](int event) { return event % 2; }),
          seda::batched(handler),
          {.workers = 2, .batch = {100, 1h}}};
  wait_until([&] { return rig.now().awaits_keys && rig.now().received == 500; });
  gate.open();
  CHECK(rig.end().completed == 500);
  CHECK(sizes.values() == Sizes(5, 100));
}

}  // namespace test
