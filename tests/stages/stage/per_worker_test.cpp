#include <numeric>
#include <thread>

#include "stages/rig.hpp"

namespace test {
namespace {

struct Census {
  std::atomic<int> made = 0;
  std::atomic<int> alive = 0;
  std::atomic<int> strays = 0;  // Calls on another thread than the maker.
  std::function<void(int made)> on_make = [](int) {};
  std::function<void(int event)> on_event = [](int) {};
};

// Adds up its events, and emits the sum when it is flushed. It cannot be moved.
class Adder {
 public:
  explicit Adder(Census& census) : census_{census} {
    census.on_make(++census.made);
    ++census.alive;
  }
  Adder(const Adder&) = delete;
  Adder& operator=(const Adder&) = delete;
  ~Adder() {
    note_thread();
    --census_.alive;
  }

  void operator()(const int& event, seda::Emit<int>& /*emit*/) {
    note_thread();
    census_.on_event(event);
    sum_ += event;
  }

  int flush() {
    note_thread();
    return sum_;
  }

 private:
  void note_thread() { census_.strays += owner_ == std::this_thread::get_id() ? 0 : 1; }

  Census& census_;
  std::thread::id owner_ = std::this_thread::get_id();
  int sum_ = 0;
};

auto adders(Census& census) {
  return seda::per_worker([&census] { return Adder{census}; });
}

int total(const std::vector<int>& sums) { return std::reduce(sums.begin(), sums.end()); }

}  // namespace

TEST_CASE("each worker has a handler of its own, which is flushed when it retires and at the end") {
  Census census;
  Gate gate;
  census.on_event = [&](int event) {
    event == 1000 ? gate.pass() : std::this_thread::sleep_for(50us);
  };
  Rig rig{1000, seda::parallel, adders(census), {.workers = 4, .idle_timeout = 1ms}};
  CHECK(census.alive == 4);
  gate.await_arrivals(1);
  rig.pipeline->tune("stage", {.workers = {1, 2}});
  rig.out.await(2);
  gate.open();
  CHECK(rig.end().completed == 1000);
  CHECK(total(rig.out.values()) == 500'500);
  CHECK(census.alive == 0);
  CHECK(census.strays == 0);
}

TEST_CASE("a factory that fails at the start fails the start") {
  Census census;
  census.on_make = [](int made) { made == 2 ? throw std::runtime_error{"no licence"} : void(); };
  CHECK_THROWS_WITH(Rig(10, seda::parallel, adders(census), {.workers = 3}),
                    "stage 'stage': its factory failed: no licence");
  CHECK(census.alive == 0);
}

TEST_CASE("a factory that fails or hangs later holds up no event, and is tried again") {
  Census census;
  Gate events;
  Gate factory;
  census.on_event = [&](int event) { event == 1 ? events.pass() : void(); };
  census.on_make = [&](int made) {
    made == 2 ? throw 7 : void();
    made == 3 ? factory.pass() : void();
  };
  Rig rig{100, seda::parallel, adders(census), {.workers = {1, 2}}};
  factory.await_arrivals(1);
  wait_until([&] { return contains(rig.log.text(), "stage: cannot add a worker for now"); });
  events.open();
  rig.out.await(1);
  factory.open();
  CHECK(rig.end().completed == 100);
  CHECK(rig.out.values() == std::vector{5050});
}

TEST_CASE("the only worker with a handler does not retire while another's factory hangs") {
  Census census;
  Gate factory;
  census.on_make = [&](int made) { made > 1 ? factory.pass() : void(); };
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  const auto stage =
      graph.stage<int>("stage", input, seda::parallel, adders(census), {.idle_timeout = 1ms});
  Collector<int> sums;
  graph.sink("sums", stage, seda::serial, std::ref(sums));
  seda::Pipeline pipeline{std::move(graph)};
  pipeline.tune("stage", {.workers = 2});
  pipeline.tune("stage", {.workers = {1, 2}});
  factory.await_arrivals(1);
  const auto completed = [&] { return pipeline.report().stage("stage").completed; };
  for (std::uint64_t sent = 1; sent <= 10 && census.alive == 1; ++sent) {
    std::this_thread::sleep_for(20ms);  // Gives it the chance to retire.
    input.send(1);
    wait_until([&] { return census.alive == 0 || completed() == sent; });
  }
  CHECK(census.alive == 1);
  factory.open();
  accounted(pipeline.stop());
  CHECK(total(sums.values()) == 10);
}

TEST_CASE("a costly handler outlasts the idle timeout, so that resizing does not rebuild it") {
  Census census;
  Gate gate;
  census.on_make = [](int) { std::this_thread::sleep_for(100ms); };
  census.on_event = [&](int) { gate.pass(); };
  Rig rig{1, seda::parallel, adders(census), {.workers = 4, .idle_timeout = 1ms}};
  for (int round = 0; round < 5; ++round) {
    rig.pipeline->tune("stage", {.workers = 1});
    std::this_thread::sleep_for(10ms);
    rig.pipeline->tune("stage", {.workers = 4});
  }
  gate.open();
  CHECK(rig.end().completed == 1);
  CHECK(census.made == 4);
}

TEST_CASE("a stuck worker keeps only its own handler from being flushed") {
  Census census;
  Gate gate;
  census.on_event = [&](int event) { event == 1 ? gate.pass() : void(); };
  Rig rig{100, seda::parallel, adders(census), {.workers = 1, .timeout = 500ms}, 50ms};
  CHECK(rig.end().stuck);
  CHECK(total(rig.out.values()) == 5049);
  gate.open();
}

TEST_CASE(
    "an ordered stage starts one extra worker for its oldest event, however slow the factory") {
  Census census;
  Gate factory;
  std::atomic<bool> failed = false;
  census.on_make = [&](int made) { made > 1 ? factory.pass() : void(); };
  Gate events;
  census.on_event = [&](int event) {
    event == 1 && !failed.exchange(true) ? throw 7 : void();
    event == 2 ? events.pass() : void();
  };
  Rig rig{2, seda::ordered, adders(census), {.workers = 1, .retry = seda::Retry{2, 100ms}}};
  wait_until([&] { return rig.pipeline->report().elapsed > 400ms; });
  CHECK(census.made <= 2);
  events.open();
  CHECK(rig.end().completed == 2);
  factory.open();
}

}  // namespace test
