#include <future>

#include "stages/rig.hpp"
#include "support/requests.hpp"

namespace test {
namespace {

std::vector<int> all_but_three(int last) {
  std::vector<int> events = range(1, last);
  std::erase(events, 3);
  return events;
}

// An event whose destruction waits, which stands for the time that millions take.
struct SlowToDestroy {
  std::shared_ptr<void> last_words;
};

SlowToDestroy destroyed_behind(Gate& gate) {
  return {{nullptr, [&gate](void*) { gate.pass(); }}};
}

}  // namespace

TEST_CASE("a stop that runs out of time delivers the results behind a slow event, in order") {
  std::function<void(const std::stop_token&)> delay;
  seda::StageOptions options{.workers = 4};
  SUBCASE("one that heeds its token") {
    delay = [](const std::stop_token& stop) {
      wait_until([&] { return stop.stop_requested(); });
      throw std::runtime_error{"interrupted"};
    };
  }
  SUBCASE("one that waits for a retry") {
    delay = [](const std::stop_token&) { throw std::runtime_error{"again"}; };
    options.retry = seda::Retry{2, 1h, 1h};
  }
  const Plain handler = [&](const int& event, const std::stop_token& stop) {
    return event == 3 ? (delay(stop), event) : event;
  };
  Rig rig{200, seda::ordered, handler, options};
  wait_until([&] { return rig.now().completed == 199; });
  rig.pipeline->abandon(1h);
  CHECK(rig.end().abandoned == 1);
  CHECK(rig.out.values() == all_but_three(200));
  CHECK(rig.failed() == std::vector{3});
}

TEST_CASE("results overtake an event that ignores the stop, whose own then never follows them") {
  Gate gate;
  const Plain handler = [&](const int& event, auto) {
    return event == 3 ? (gate.pass(), event) : event;
  };
  // Two results fill the window, and two more wait for it with their workers.
  Rig rig{7, seda::ordered, handler, {.workers = 4, .queue = {.capacity = 2}}};
  wait_until([&] { return rig.now().completed == 6; });
  rig.pipeline->abandon(1h);
  rig.out.await(6);
  gate.open();
  const seda::Report report = accounted(rig.pipeline->wait());
  CHECK(rig.out.values() == all_but_three(7));
  CHECK(report.stage("out").abandoned == 1);
}

TEST_CASE(
    "a stage whose results have overtaken is flushed, though its reader also reads `failed`") {
  struct Slow {
    int operator()(int event) const { return event == 3 ? (gate.pass(), event) : event; }
    void flush() const { flushed = true; }

    Gate& gate;
    std::atomic<bool>& flushed;
  };
  Gate gate;
  std::atomic<bool> flushed = false;
  Collector<int> out;
  seda::Graph graph;
  const auto slow =
      graph.stage("slow", count_to(graph, 7), seda::ordered, Slow{gate, flushed}, {.workers = 2});
  const auto rescued = graph.stage("rescued", slow.failed(), seda::serial,
                                   [](const seda::Failure<int>&) { return 0; });
  graph.sink("out", seda::merge<int>(slow, rescued), seda::serial, std::ref(out));
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  wait_until([&] { return pipeline.report().stage("slow").completed == 6; });
  pipeline.abandon(2s);
  out.await(6);
  gate.open();
  CHECK(accounted(pipeline.wait()).stage("out").abandoned == 1);
  CHECK(out.values() == all_but_three(7));
  CHECK(flushed);
}

TEST_CASE("a result that is made after the time to drain still reaches a sink that keeps up") {
  const Plain handler = [](const int& event, const std::stop_token& stop) {
    wait_until([&] { return stop.stop_requested(); });
    return event;
  };
  Rig rig{2, seda::parallel, handler, {.workers = 2}};
  wait_until([&] { return rig.now().received == 2 && rig.now().queued == 0; });
  rig.pipeline->abandon(1h);
  CHECK(accounted(rig.pipeline->wait()).ok());
  CHECK(sorted(rig.out.values()) == range(1, 2));
}

TEST_CASE("a stop does not wait while a great many timers are destroyed") {
  Gate gate;
  seda::Graph graph;
  const auto timers = graph.timers<SlowToDestroy>("timers");
  graph.sink("sink", timers, seda::serial, [](const SlowToDestroy&) {});
  seda::Pipeline pipeline{std::move(graph)};
  const seda::Timer first = timers.after(1h, {});
  timers.after(1h, destroyed_behind(gate));
  timers.every(1h, destroyed_behind(gate));
  for (int count = 2; count < 20'000; ++count) {
    timers.after(1h, {});
  }
  const seda::Report report = accounted(pipeline.stop(1h));
  CHECK(report.ok());
  CHECK(report.stage("timers").cancelled == 20'000);
  CHECK_FALSE(first.cancel());
  gate.open();
}

TEST_CASE("a stop does not wait while a great many requests are ended") {
  Gate handler;
  Gate destruction;
  seda::Graph graph;
  const auto input = graph.input<SlowToDestroy>("input");
  graph.sink("sink", input, seda::serial, [&](const SlowToDestroy&) { handler.pass(); },
             {.queue = {.capacity = 100'000}});
  const auto service = graph.service(input);
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  for (int count = 1; count < 60'000; ++count) {
    std::ignore = service.ask({});
  }
  std::future<void> last = service.ask(destroyed_behind(destruction));
  CHECK(accounted(pipeline.stop(0s)).stage("sink").abandoned == 60'000);
  destruction.open();
  CHECK(cause_of(std::move(last)) == seda::Cause::stopped);
  handler.open();
}

}  // namespace test
