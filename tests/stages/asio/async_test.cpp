#include <boost/asio/bind_executor.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_future.hpp>
#include <seda/asio.hpp>
#include <seda/stages/text.hpp>

#include "stages/rig.hpp"
#include "support/requests.hpp"

namespace test {
namespace {

namespace asio = boost::asio;
using asio::awaitable;

using Emit = seda::AsyncEmit<int>;
using AsyncScript = std::function<awaitable<std::optional<int>>(const int&, Emit&)>;

awaitable<void> wait(seda::Duration time) {
  asio::steady_timer timer{co_await asio::this_coro::executor, time};
  co_await timer.async_wait(asio::use_awaitable);
}

// Emits each event after the time that `delay` gives for it.
auto after(const std::function<seda::Duration(int)>& delay) {
  return seda::async(AsyncScript{[delay](const int& event, Emit&) -> awaitable<std::optional<int>> {
    co_await wait(delay(event));
    co_return event;
  }});
}

seda::Duration scattered(int event) { return 10us * (event * 7919 % 100); }

}  // namespace

TEST_CASE("waiting holds no thread, and the number in flight grows with the wait") {
  Rig rig{3000, seda::parallel, after([](int) { return 1h; }), {.in_flight = {1, 2000}}};
  wait_until([&] { return rig.now().held - rig.now().queued == 2000; });
  CHECK(threads_named("stage") == 2);
  CHECK(rig.now().workers == 2000);

  rig.pipeline->abandon(1h);
  const seda::Report report = accounted(rig.pipeline->wait());
  CHECK(report.stage("stage").abandoned == 3000);
  CHECK_FALSE(report.stage("stage").stuck);
  CHECK(rig.failed() == range(1, 3000));
}

TEST_CASE("an async stage keeps the order that its mode promises, through retries") {
  std::atomic<int> attempts = 0;
  const AsyncScript flaky = [&](const int& event, Emit& emit) -> awaitable<std::optional<int>> {
    co_await wait(scattered(event));
    if (++attempts % 13 == 0) {
      throw std::runtime_error{"again"};
    }
    co_await emit((2 * event) - 1);
    co_return 2 * event;
  };
  const seda::Retry retry{100, 1ms, 1ms};
  SUBCASE("ordered") {
    Rig rig{
        500, seda::ordered, seda::async(flaky), {.workers = 2, .retry = retry, .in_flight = 16}};
    CHECK(rig.end().retried > 0);
    CHECK(rig.out.values() == range(1, 1000));
  }
  SUBCASE("serial") {
    Rig rig{50, seda::serial, seda::async(flaky), {.retry = retry}};
    CHECK(rig.end().workers_peak == 1);
    CHECK(rig.out.values() == range(1, 100));
  }
  SUBCASE("keyed") {
    Rig rig{300,
            seda::keyed([](int event) { return event % 5; }),
            seda::async(flaky),
            {.retry = retry, .in_flight = 16}};
    CHECK(rig.end().completed == 300);
    std::vector<int> events = rig.out.values();
    std::erase_if(events, [](int event) { return (event + 1) / 2 % 5 != 0; });
    CHECK(events.size() == 120);
    CHECK(std::ranges::is_sorted(events));
  }
}

TEST_CASE("a timeout cancels the pending operation") {
  Rig rig{30,
          seda::ordered,
          after([](int event) { return event % 10 == 0 ? 1h : 0h; }),
          {.timeout = 500ms, .in_flight = 30}};
  CHECK(rig.end().timed_out == 3);
  CHECK(rig.failed() == std::vector{10, 20, 30});
  CHECK(rig.failures.values().front().cause == seda::Cause::timeout);
  CHECK(std::ranges::is_sorted(rig.out.values()));
}

TEST_CASE("a full queue suspends a coroutine, and neither blocks its thread nor times it out") {
  std::atomic<int> emitted = 0;
  std::atomic<int> beats = 0;
  const AsyncScript script = [&](const int& event, Emit& emit) -> awaitable<std::optional<int>> {
    const auto context = co_await asio::this_coro::executor;
    asio::co_spawn(
        context,
        [&]() -> awaitable<void> {
          for (; beats < 600; ++beats) {
            co_await wait(1ms);
          }
        },
        [](const std::exception_ptr&) {});
    for (; emitted < 10; ++emitted) {
      co_await emit(event);
    }
    co_return std::nullopt;
  };
  seda::Graph graph;
  Gate gate;
  graph.sink("sink",
             graph.stage<int>("stage", count_to(graph, 1), seda::parallel, seda::async(script),
                              {.timeout = 500ms}),
             seda::serial, [&](int) { gate.pass(); }, {.queue = {.capacity = 1}});
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return beats == 600 && emitted == 2; });
  SUBCASE("and it goes on when there is room") {
    gate.open();
    const seda::Report report = accounted(pipeline.wait());
    CHECK(report.ok());
    CHECK(report.stage("sink").completed == 10);
  }
  SUBCASE("and a stop destroys it") {
    CHECK(accounted(pipeline.stop(0s)).stage("stage").abandoned == 1);
    gate.open();
  }
}

TEST_CASE("an async stage has a rate and a breaker like any other") {
  std::atomic<int> calls = 0;
  const AsyncScript script = [&](const int& event, Emit& emit) -> awaitable<std::optional<int>> {
    co_await emit.to(++calls <= 3 ? "nowhere" : "", event);
    co_return std::nullopt;
  };
  const seda::TimePoint start = seda::Clock::now();
  Rig rig{20, seda::serial, seda::async(script), {.rate = 200, .breaker = seda::Breaker{3, 100ms}}};
  CHECK(rig.end().completed == 17);
  CHECK_CONTAINS(rig.failures.values().at(0).reason, "no output named 'nowhere'");
  CHECK(seda::Clock::now() - start >= 170ms);
}

TEST_CASE("a request is an Asio operation, which can be cancelled") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  const auto service =
      graph.service(input, graph.stage<int>("stage", input, seda::parallel,
                                            after([](int event) { return event == 0 ? 1h : 0h; })));
  const auto until_done = graph.service(input);
  seda::Pipeline pipeline{std::move(graph)};
  CHECK(seda::async_ask(service, 5, asio::use_future).get() == 5);
  CHECK(cause_of(seda::async_ask(until_done, 0, {.deadline = seda::after(10ms)},
                                 asio::use_future)) == seda::Cause::timeout);

  asio::io_context context;
  asio::cancellation_signal signal;
  std::exception_ptr outcome;
  const auto note = [&](const std::exception_ptr& error, int) { outcome = error; };
  seda::async_ask(service, 0,
                  asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(context, note)));
  signal.emit(asio::cancellation_type::terminal);
  context.run();
  CHECK(seda::describe(outcome) == "cancelled");
  CHECK(accounted(pipeline.stop(1h)).ok());
}

TEST_CASE("Asio's strands, timers and coroutines run on an executor, which waits for them") {
  const seda::Executor pool{"pool", {.workers = 4, .queue = {.capacity = 8}}};
  const auto strand = asio::make_strand(seda::AsioExecutor{pool});
  int total = 0;
  const auto add = [&]() -> awaitable<void> {
    co_await wait(2ms);
    total += pool.running_in_this_thread() ? 1 : 0;
  };
  for (int i = 0; i < 200; ++i) {
    asio::co_spawn(strand, add, [](const std::exception_ptr&) {});
  }
  CHECK(pool.wait_idle());
  CHECK(total == 200);

  const seda::Executor shedding{"shedding", {.queue = {.when_full = seda::WhenFull::reject}}};
  CHECK_THROWS_AS(seda::AsioExecutor{shedding}, std::invalid_argument);
}

TEST_CASE("a coroutine can submit a task that is already cancelled to its own executor") {
  seda::Executor pool{"pool"};
  const std::stop_source cancelled;
  cancelled.request_stop();
  std::atomic<bool> refused = false;
  const auto submit = [&]() -> awaitable<void> {
    const seda::Terms terms{.stop = cancelled.get_token()};
    co_await seda::async_submit(pool, [] { return 1; }, terms, asio::use_awaitable);
  };
  asio::co_spawn(seda::AsioExecutor{pool}, submit,
                 [&](const std::exception_ptr& error) { refused = error != nullptr; });
  CHECK(pool.wait_idle());
  CHECK(refused);
}

TEST_CASE("a breaker's trial that waits for its turn does not keep the oldest event out") {
  std::atomic<bool> failed = false;
  const AsyncScript script = [&](const int& event, Emit& emit) -> awaitable<std::optional<int>> {
    if (!failed.exchange(true)) {
      throw std::runtime_error{"once"};
    }
    co_await emit(event);
    co_return std::nullopt;
  };
  Rig rig{5,
          seda::ordered,
          seda::async(script),
          {.retry = seda::Retry{2, 200ms}, .breaker = seda::Breaker{1, 20ms}, .in_flight = 1}};
  CHECK(rig.end().completed == 5);
  CHECK(rig.out.values() == range(1, 5));
}

TEST_CASE("a coroutine calls blocking code through an executor, and its timeout cancels that") {
  const seda::Executor pool{"pool"};
  const AsyncScript script = [&](const int& event, Emit&) -> awaitable<std::optional<int>> {
    const auto block = [event](const std::stop_token& stop) {
      wait_until([&] { return event != 2 || stop.stop_requested(); });
      return 10 * event;
    };
    co_return co_await seda::async_submit(pool, block, asio::use_awaitable);
  };
  Rig rig{3, seda::serial, seda::async(script), {.timeout = 500ms}};
  CHECK(rig.end().timed_out == 1);
  CHECK(rig.out.values() == std::vector{10, 30});
  CHECK(rig.failures.values().at(0).reason == "timed out after 500ms");
}

}  // namespace test
