#include <array>
#include <random>
#include <thread>

#include "stages/rig.hpp"

namespace test {
namespace {

constexpr std::size_t keys = 100;

std::size_t key_of(const int& event) { return static_cast<std::size_t>(event) % keys; }

bool in_order_by_key(const std::vector<int>& events) {
  std::array<int, keys> last{};
  return std::ranges::all_of(
      events, [&](int event) { return std::exchange(last.at(key_of(event)), event) < event; });
}

// The order in which one worker takes events that are all waiting before it begins.
std::vector<int> order_of(const std::vector<int>& events, const seda::ModeFor<int>& mode,
                          const seda::QueueOptions& queue = {}) {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  Collector<int> seen;
  graph.sink("sink", input, mode, [&](int event) { event == 0 ? gate.pass() : seen(event); },
             {.workers = 1, .queue = queue});
  seda::Pipeline pipeline{std::move(graph)};
  input.send(0);
  gate.await_arrivals(1);
  for (const int event : events) {
    input.send(event);
  }
  gate.open();
  accounted(pipeline.stop());
  return seen.values();
}

}  // namespace

TEST_CASE("each key is in order and exclusive while the pool is resized" *
          doctest::test_suite("hand-off")) {
  std::array<std::atomic<int>, keys> inside{};
  std::atomic<int> overlaps = 0;
  std::atomic<int> attempts = 0;
  int slow_every = 1;
  seda::StageOptions options{.workers = 1};
  SUBCASE("with slow events") {}
  SUBCASE("with long runs") { slow_every = 500; }
  SUBCASE("with retries") { options.retry = {.attempts = 100, .backoff = 1ms}; }
  const Plain handler = [&](const int& event, const std::stop_token&) {
    overlaps += inside.at(key_of(event))++;
    if (event % slow_every == 0) {
      std::this_thread::sleep_for(1us * (event * 7919 % 100) * std::min(slow_every, 200));
    }
    --inside.at(key_of(event));
    return options.retry && ++attempts % 17 == 0 ? throw std::runtime_error{"again"} : event;
  };
  const int count = slow_every == 1 ? 4000 : 40'000;
  Rig rig{count, seda::keyed(key_of), handler, options};
  rig.out.await(200);
  rig.pipeline->tune("stage", {.workers = 8});
  rig.out.await(static_cast<std::size_t>(count) * 3 / 4);
  rig.pipeline->tune("stage", {.workers = 2});
  CHECK(rig.end().workers_peak == 8);
  CHECK(overlaps == 0);
  CHECK(in_order_by_key(rig.out.values()));
  CHECK(sorted(rig.out.values()) == range(1, count));
}

TEST_CASE("the other keys go on until a stuck key's events fill the queue" *
          doctest::test_suite("hand-off")) {
  Gate gate;
  const Plain handler = [&](const int& event, const std::stop_token&) {
    event == 20'007 ? gate.pass() : void();
    return event;
  };
  Rig rig{60'000, seda::keyed(key_of), handler, {.queue = {.capacity = 200}}};
  rig.out.await(40'006 - 200);
  wait_until([&] { return rig.now().verdict == seda::Verdict::contended; });
  wait_until([&] { return rig.now().queued == 200; });
  CHECK(rig.out.values().size() == 40'006 - 200);
  gate.open();
  CHECK(rig.end().completed == 60'000);
  CHECK(in_order_by_key(rig.out.values()));
}

TEST_CASE("a key stays taken while its timed-out worker is stuck") {
  Gate gate;
  const Plain handler = [&](const int& event, const std::stop_token&) {
    event == 7 ? gate.pass() : void();
    return event;
  };
  SUBCASE("until it returns") {
    Rig rig{500, seda::keyed(key_of), handler, {.timeout = 500ms}};
    rig.failures.await(1);
    rig.out.await(495);
    CHECK(rig.now().queued == 4);
    gate.open();
    CHECK(rig.end().completed == 499);
  }
  SUBCASE("and its events fail if that takes too long") {
    Rig rig{500, seda::keyed(key_of), handler, {.timeout = 500ms}, 50ms};
    CHECK(rig.end().completed == 495);
    CHECK(rig.failed() == std::vector{7, 107, 207, 307, 407});
    CHECK_CONTAINS(rig.failures.values().back().reason, "with its key is stuck");
    gate.open();
  }
}

TEST_CASE("an event with no key or no priority fails alone") {
  const auto picky = [](int event) {
    return event % 10 == 0 ? throw std::runtime_error{"no field"} : event;
  };
  for (const auto& mode : {seda::ModeFor<int>{seda::keyed(picky)}, {seda::priority(picky)}}) {
    Rig rig{30, mode, Plain{[](const int& event, auto) { return event; }}, {}};
    CHECK(rig.end().completed == 27);
    CHECK(rig.failed() == std::vector{10, 20, 30});
    CHECK(rig.failures.values().front().reason == "no field");
  }
}

TEST_CASE("the highest priority goes first, and equal ones keep their order") {
  const auto tens = seda::priority([](int event) { return event / 10; });
  CHECK(order_of({11, -25, 31, 12, 5, 32, -15}, tens) == std::vector{31, 32, 11, 12, 5, -15, -25});
  std::vector<int> descending = range(1, 200);
  std::ranges::reverse(descending);
  CHECK(order_of(range(1, 200), seda::priority(std::identity{}, seda::serial)) == descending);
  CHECK(
      order_of({90, 10, 30, 20}, tens, {.capacity = 3, .when_full = seda::WhenFull::drop_oldest}) ==
      std::vector{30, 20, 10});
}

TEST_CASE("a low priority gets its turn during a flood of high ones") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  std::atomic<int> overtakers = 0;
  std::atomic<bool> served = false;
  const auto handler = [&](int event) {
    served = served || event == 1;
    if (!served) {
      ++overtakers;
      input.send(9);
    }
  };
  graph.sink("sink", input, seda::priority(std::identity{}, seda::serial), handler);
  seda::Pipeline pipeline{std::move(graph)};
  input.send(9);
  wait_until([&] { return overtakers > 0; });
  input.send(1);
  const int before = overtakers;
  wait_until([&] { return served.load(); });
  CHECK(overtakers - before <= 20);
}

TEST_CASE("inputs that all flood a stage get equal turns") {
  seda::Graph graph;
  const auto flood = graph.source<int>("flood", [](auto& emit, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      emit(0);
    }
  });
  const auto in_runs = graph.stage("runs", flood, seda::parallel, [](int event) { return event; });
  const auto singly = graph.input<int>("singly");
  Gate gate;
  Collector<int> seen;
  const auto handler = [&](int event) {
    gate.pass();
    seen(event);
    std::this_thread::sleep_for(100us);
  };
  graph.sink("sink", seda::merge(in_runs, singly), seda::serial, handler,
             {.queue = {.capacity = 64}});
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  const std::jthread sender{[&] {
    while (singly.send(1) == seda::SendStatus::accepted) {
    }
  }};
  gate.open();
  wait_until([&] { return std::ranges::count(seen.values(), 1) > 0; });
  const auto start = std::ssize(seen.values());
  seen.await(static_cast<std::size_t>(start) + 2000);
  accounted(pipeline.stop(0s));
  const std::vector<int> events = seen.values();
  const auto share = std::count(events.begin() + start, events.begin() + start + 2000, 1);
  CHECK(share > 600);
  CHECK(share < 1400);
}

}  // namespace test
