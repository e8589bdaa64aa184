#include <array>

#include "support/pipelines.hpp"

namespace test {
namespace {

// Timers, and a stage that notes their events. It stops at the gate for each 0.
struct Clocked {
  explicit Clocked(const seda::QueueOptions& queue = {}) : timers{graph.timers<int>("timers")} {
    const auto note = [this](int event) {
      event == 0 ? gate.pass() : void();
      seen(event);
    };
    graph.sink("sink", timers, seda::serial, note, {.queue = queue});
  }

  void start() { pipeline = std::make_unique<seda::Pipeline>(std::move(graph)); }

  seda::Graph graph;
  seda::Timers<int> timers;
  Gate gate;
  Collector<int> seen;
  std::unique_ptr<seda::Pipeline> pipeline;
};

// Emits 1 to 100 from its flush.
struct Flushing {
  void operator()(int /*event*/, seda::Emit<int>& /*emit*/) const {}
  static void flush(seda::Emit<int>& emit) {
    for (const int event : range(1, 100)) {
      emit(event);
    }
  }
};

}  // namespace

TEST_CASE("a period keeps to its grid, and passes over the ticks that it has missed") {
  const seda::TimePoint start{1h};
  auto beat = seda::detail::TimerTiming::every(50ms, start);
  CHECK(beat.advance(start + 53ms) == 0);
  CHECK(beat.due == start + 100ms);
  CHECK(beat.advance(start + 620ms) == 10);
  CHECK(beat.due == start + 650ms);
  CHECK_THROWS_AS(seda::detail::TimerTiming::every(0s, start), std::invalid_argument);
}

TEST_CASE("timers fire in order and not early, unless they are cancelled") {
  Clocked rig;
  const seda::TimePoint start = seda::Clock::now();
  for (const int event : {3, 1, 4, 2}) {
    rig.timers.at(start + (event * 10ms), event);
  }
  const seda::Timer same_time = rig.timers.at(start + 40ms, 5);
  const seda::Timer cancelled = rig.timers.after(1h, 6);
  rig.start();
  rig.timers.close();
  CHECK_FALSE(rig.timers.after(0s, 7));
  rig.seen.await(5);
  CHECK(seda::Clock::now() >= start + 40ms);
  CHECK_FALSE(same_time.cancel());
  CHECK(cancelled.cancel());
  CHECK_FALSE(cancelled.cancel());
  CHECK(accounted(rig.pipeline->wait()).stage("timers").cancelled == 1);
  CHECK(rig.seen.values() == range(1, 5));
}

TEST_CASE("ticks never overlap or pile up behind slow work, and are counted as skipped") {
  Clocked rig;
  rig.start();
  const seda::Timer timer = rig.timers.every(5ms, 0);
  wait_until([&] { return timer.skipped() >= 10; });
  CHECK(rig.pipeline->report().stage("sink").received == 1);
  rig.gate.open();
  rig.seen.await(3);
  CHECK(timer.cancel());
  const seda::Report report = accounted(rig.pipeline->stop());
  CHECK(report.ok());
  CHECK(report.stage("timers").skipped == timer.skipped());
  CHECK(report.stage("sink").received + timer.skipped() <=
        static_cast<std::uint64_t>(report.elapsed / 5ms));
}

TEST_CASE("a stage that is full delays no other stage's timer, and loses none of its own") {
  Clocked rig{{.capacity = 1}};
  const auto others = rig.graph.timers<int>("others");
  Collector<int> seen;
  rig.graph.sink("free", others, seda::serial, std::ref(seen));
  for (const int event : range(0, 100)) {
    rig.timers.after(0s, event);
  }
  rig.timers.after(1h, -1);
  rig.start();
  rig.gate.await_arrivals(1);
  others.every(1ms, 1);
  seen.await(5);
  rig.pipeline->request_stop(1h);
  rig.gate.open();
  CHECK(accounted(rig.pipeline->wait()).ok());
  CHECK(rig.seen.values() == range(0, 100));
}

TEST_CASE("nothing vanishes on its way into a queue of one, by whichever path") {
  seda::Graph graph;
  const auto timers = graph.timers<int>("timers");
  std::array<std::atomic<bool>, 101> tried{};
  const auto flaky = graph.stage(
      "flaky", count_to(graph, 100), seda::parallel,
      [&](const int& event) {
        return tried.at(static_cast<std::size_t>(event)).exchange(true) && event % 2 == 0
                   ? event
                   : throw std::runtime_error{"no"};
      },
      {.retry = seda::Retry{2, 1ms}});
  const auto rescued = graph.stage("rescue", flaky.failed(), seda::serial,
                                   [](const seda::Failure<int>& failure) { return failure.event; },
                                   {.queue = {.capacity = 1}});
  const auto flushed =
      graph.stage<int>("flush", count_to(graph, 1, "one"), seda::serial, Flushing{});
  Collector<int> seen;
  graph.sink("sink", seda::merge(timers, flaky, rescued, flushed), seda::serial, std::ref(seen),
             {.queue = {.capacity = 1}});
  std::vector<int> expected;
  for (const int event : range(1, 100)) {
    timers.after(event * 10us, event);
    expected.insert(expected.end(), 3, event);
  }
  timers.close();
  CHECK(run(std::move(graph)).ok());
  CHECK(sorted(seen.values()) == expected);
}

// It takes 1.7 GB, and several times that under a sanitizer.
TEST_CASE("a timer past the limit is refused, until another has gone" * doctest::skip(sanitized)) {
  seda::Graph graph;
  const auto timers = graph.timers<int>("timers");
  const seda::TimePoint due = seda::after(1h);
  const seda::Timer first = timers.at(due, 0);
  for (int pending = 1; pending < 10'000'000; ++pending) {
    timers.at(due, pending);
  }
  CHECK_THROWS_AS(timers.at(due, 0), std::length_error);
  CHECK(first.cancel());
  CHECK(timers.at(due, 0));
}

}  // namespace test
