
#include <csignal>
#include <seda/asio.hpp>
#include <thread>

#include "stages/resuming.hpp"
#include "stages/rig.hpp"
#include "support/files.hpp"

namespace test {
namespace {

using AsyncPlain = std::function<boost::asio::awaitable<int>(const int&)>;

boost::asio::awaitable<void> await_condition(std::function<bool()> condition) {
  boost::asio::steady_timer timer{co_await boost::asio::this_coro::executor};
  while (!condition()) {
    timer.expires_after(1ms);
    co_await timer.async_wait(boost::asio::use_awaitable);
  }
}

// Pauses its own process, with an event in each kind of handler and a stop under way.
bool survives_a_pause(seda::Duration limit) {
  std::atomic<int> inside = 0;
  std::atomic<bool> released = false;
  const Plain blocking = [&](const int& event, auto) {
    ++inside;
    wait_until([&] { return released.load(); });
    return event;
  };
  const AsyncPlain waiting = [&](const int& event) -> boost::asio::awaitable<int> {
    ++inside;
    co_await await_condition([&] { return released.load(); });
    co_return event;
  };
  seda::Graph graph;
  const auto source = count_to(graph, 1);
  graph.ignore(graph.stage("limited", source, seda::serial, blocking, {.timeout = limit}));
  graph.ignore(graph.stage("unlimited", source, seda::serial, blocking));
  graph.ignore(
      graph.stage("async", source, seda::serial, seda::async(waiting), {.timeout = limit}));
  Log log;
  seda::PipelineOptions options = log.options();
  options.stuck_after = limit;
  seda::Pipeline pipeline{std::move(graph), options};
  wait_until([&] { return inside == 3; });
  pipeline.request_stop(limit);
  const auto sampled = [&] { return pipeline.report().stage("limited").time.busy(); };
  wait_until([&] { return sampled() > 0.02; });  // So the watchdog has seen the attempt.
  std::raise(SIGSTOP);
  wait_until([&, before = sampled()] { return sampled() > before + 0.03 || !log.text().empty(); });
  released = true;
  return pipeline.wait().ok() && log.text().empty();
}

}  // namespace

// Only for the next test, which runs it in a process of its own.
TEST_CASE("pause this process" * doctest::skip()) { CHECK(survives_a_pause(1500ms)); }

TEST_CASE("a pause of the process counts against no time limit") {
  const Sandbox sandbox;
  const Outcome outcome = shell(R"sh(
      test_asio --no-skip --test-case='pause this process' & child=$!
      while grep -q '^State:.[RSD]' /proc/$child/status; do sleep 0.01; done
      sleep 1.5; kill -CONT $child; wait $child)sh");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, "1 passed");
}

TEST_CASE("a stop that runs out of time delivers an async stage's results behind a slow event") {
  bool heeds_cancellation = true;
  SUBCASE("one that is cancelled") {}
  SUBCASE("one that cannot be") { heeds_cancellation = false; }
  std::atomic<bool> released = false;
  const AsyncPlain handler = [&](const int& event) -> boost::asio::awaitable<int> {
    if (!heeds_cancellation) {
      co_await boost::asio::this_coro::reset_cancellation_state(
          boost::asio::disable_cancellation());
    }
    co_await await_condition([&] { return event != 1 || released; });
    co_return event;
  };
  Rig rig{20, seda::ordered, seda::async(handler), {.in_flight = 20}};
  wait_until([&] { return rig.now().workers_downstream == 19; });
  rig.pipeline->abandon(1h);
  rig.out.await(19);
  released = true;
  CHECK(accounted(rig.pipeline->wait()).total(&seda::StageReport::abandoned) == 1);
  CHECK(rig.out.values() == range(2, 20));
}

TEST_CASE("a slow async stage defers the events that it has not begun") {
  Resuming rig{4000};
  const AsyncPlain handler = [](const int& event) -> boost::asio::awaitable<int> {
    co_await await_condition([until = seda::after(2ms)] { return seda::Clock::now() > until; });
    co_return event;
  };
  Collector<int> out;
  rig.graph.sink(
      "out",
      rig.graph.stage("slow", rig.source, seda::ordered, seda::async(handler), {.in_flight = 2}),
      seda::serial, std::ref(out));
  seda::Pipeline pipeline{std::move(rig.graph)};
  wait_until([&] { return pipeline.report().stage("source").emitted == 4000; });
  const seda::Report report = accounted(pipeline.stop(1h));
  CHECK(report.ok());
  CHECK(report.stage("slow").deferred > 0);
  CHECK(out.values() == range(1, 4000 - static_cast<int>(report.stage("slow").deferred)));
  CHECK(rig.with(seda::Fate::acknowledged) == out.values());
}

}  // namespace test
