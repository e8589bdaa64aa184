#include <random>
#include <thread>

#include "stages/rig.hpp"
#include "support/requests.hpp"

namespace test {
namespace {

using seda::Cause;

// Two stages that answer n with n + 1. The second waits at the gate for 0, and for its token for
// -1. It throws for -2, and gives no reply for -3.
struct Server {
  explicit Server(const seda::StageOptions& options = {.workers = 1})
      : input{graph.input<int>("input")},
        second{graph.stage(
            "second", graph.stage("first", input, seda::serial, [](int event) { return event; }),
            seda::parallel,
            [this](const int& event, const std::stop_token& stop) { return answer(event, stop); },
            options)},
        service{graph.service(input, second)} {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { gate.open(); }

  std::optional<int> answer(int event, const std::stop_token& stop) {
    begun(event);
    switch (event) {
      case 0: gate.pass(); break;
      case -1: wait_until([&] { return stop.stop_requested(); }); [[fallthrough]];
      case -2: throw std::domain_error{"no"};
      case -3: return std::nullopt;
      default: break;
    }
    return event + 1;
  }

  void start() { pipeline = std::make_unique<seda::Pipeline>(std::move(graph), log.options()); }

  seda::Graph graph;
  seda::Input<int> input;
  seda::Stage<int, int> second;
  seda::Service<int, int> service;
  Gate gate;
  Collector<int> begun;
  Log log;
  std::unique_ptr<seda::Pipeline> pipeline;
};

// Sends requests that are answered, fail, are cancelled or run out of time.
int wrong_replies(Server& server, unsigned seed) {
  std::minstd_rand random{seed};
  std::vector<std::future<int>> replies;
  for (int event = 1; event <= 300; ++event) {
    const std::stop_source stop;
    replies.push_back(server.service.ask(random() % 9 == 0 ? -2 : event,
                                         {stop.get_token(), seda::after(10us * (random() % 500))}));
    server.input.send(event);
    if (random() % 4 == 0) {
      stop.request_stop();
    }
  }
  int wrong = 0;
  for (int expected = 1; auto& reply : replies) {
    try {
      ++expected;
      wrong += reply.get() == expected ? 0 : 1;
    } catch (const std::future_error&) {
      ++wrong;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has its cause.
    }
  }
  return wrong;
}

}  // namespace

TEST_CASE("a request gets its reply or its error, and then nothing goes unseen") {
  Server server;
  server.start();
  CHECK(server.service.ask(41).get() == 42);
  CHECK_THROWS_AS(server.service.ask(-2).get(), std::domain_error);
  CHECK(cause_of(server.service.ask(-3)) == Cause::error);
  const seda::Report report = accounted(server.pipeline->stop());
  CHECK(report.ok());
  CHECK(report.stage("second").emitted == 1);
  CHECK(cause_of(server.service.ask(1)) == Cause::stopped);
  CHECK(server.log.text().empty());
}

TEST_CASE("a request that is cancelled or overdue ends at once, and never runs") {
  Server server;
  server.start();
  server.input.send(0);
  server.gate.await_arrivals(1);
  const std::stop_source stop;
  auto cancelled = server.service.ask(1, {.stop = stop.get_token()});
  server.input.send(2, {.stop = stop.get_token()});
  server.input.send(3, {.deadline = seda::after(20ms)});
  auto overdue = server.service.ask(4, {.deadline = seda::after(20ms)});
  auto kept = server.service.ask(5, {.deadline = seda::after(1h)});
  stop.request_stop();
  CHECK(cause_of(std::move(cancelled)) == Cause::cancelled);
  CHECK(cause_of(std::move(overdue)) == Cause::timeout);
  server.gate.open();
  CHECK(kept.get() == 6);
  const seda::Report report = accounted(server.pipeline->stop());
  CHECK(server.begun.values() == std::vector{0, 5});
  CHECK(report.total(&seda::StageReport::cancelled) == 2);
  CHECK(report.total(&seda::StageReport::unhandled) == 1);
  CHECK_CONTAINS(server.log.text(), "its deadline has passed");
}

TEST_CASE("the end of a request's terms fires the token of the handler that has it") {
  Server server{{.retry = seda::Retry{}, .breaker = seda::Breaker{1, 1h}}};
  server.start();
  const std::stop_source stop;
  auto cancelled = server.service.ask(-1, {.stop = stop.get_token()});
  server.begun.await(1);
  stop.request_stop();
  CHECK(cause_of(std::move(cancelled)) == Cause::cancelled);
  CHECK(cause_of(server.service.ask(-1, {.deadline = seda::after(20ms)})) == Cause::timeout);
  CHECK(server.service.ask(1).get() == 2);
  CHECK(accounted(server.pipeline->stop()).stage("second").retried == 0);
}

TEST_CASE("a request learns why a stage would not or could not handle it") {
  SUBCASE("a timeout") {
    Server server{{.timeout = 20ms}};
    server.start();
    CHECK(cause_of(server.service.ask(-1)) == Cause::timeout);
    CHECK(cause_of(server.service.ask(0)) == Cause::timeout);
  }
  SUBCASE("a full queue") {
    for (const auto policy : {seda::WhenFull::reject, seda::WhenFull::drop_newest}) {
      Server server{{.workers = 1, .queue = {.capacity = 1, .when_full = policy}}};
      server.start();
      server.input.send(0);
      server.gate.await_arrivals(1);
      server.input.send(1);
      CHECK(cause_of(server.service.ask(2)) == Cause::rejected);
    }
  }
  SUBCASE("a stop, even while its handler is stuck") {
    Server server;
    server.start();
    auto stuck = server.service.ask(0);
    server.gate.await_arrivals(1);
    auto queued = server.service.ask(1);
    accounted(server.pipeline->stop(20ms));
    CHECK(stuck.wait_for(0s) == std::future_status::ready);
    CHECK(cause_of(std::move(stuck)) == Cause::stopped);
    CHECK(cause_of(std::move(queued)) == Cause::stopped);
  }
}

TEST_CASE("a refused request is still the caller's, and its deadline ends the wait for room") {
  seda::Graph graph;
  const auto input = graph.input<std::unique_ptr<int>>("input");
  Gate gate;
  graph.sink("sink", input, seda::serial, [&](const auto&) { gate.pass(); },
             {.queue = {.capacity = 1}});
  const auto service = graph.service(input);
  const seda::Pipeline pipeline{std::move(graph)};
  auto first = service.ask(nullptr);
  auto second = service.ask(nullptr);
  auto event = std::make_unique<int>();
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK(cause_of(service.try_ask(std::move(event))) == Cause::rejected);
  CHECK(cause_of(service.ask(std::move(event), {.deadline = seda::after(5ms)})) == Cause::timeout);
  CHECK(event != nullptr);
  // NOLINTEND(bugprone-use-after-move)
  CHECK(first.wait_for(0s) == std::future_status::timeout);
  gate.open();
  CHECK(cause_of(std::move(second)) == std::nullopt);
}

TEST_CASE("a reader of `failed` can give the reply, and a branch to the side has no say") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  const Plain failing = [](const int&, auto) -> int { throw std::runtime_error{"down"}; };
  graph.ignore(graph.stage("aside", input, seda::serial, failing));
  const auto main = graph.stage("main", input, seda::serial, failing);
  const auto fallback = graph.stage(
      "fallback", main.failed(), seda::serial,
      [](const auto& failure) { return failure.event == 1 ? std::optional{7} : std::nullopt; });
  const auto service = graph.service(input, seda::merge<int>(main, fallback));
  const auto apart = graph.input<int>("apart");
  graph.ignore(apart);
  CHECK_THROWS_AS(graph.service(apart, main), seda::GraphError);
  CHECK_THROWS_AS(graph.service(input, input), seda::GraphError);
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  CHECK(service.ask(1).get() == 7);
  CHECK_THROWS_WITH(service.ask(2).get(), "down");
  CHECK(accounted(pipeline.stop()).stage("aside").unhandled == 2);
}

TEST_CASE("each event of a batch gets its own reply, and a cancelled one is left out") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Collector<int> seen;
  const auto twice = [&](seda::Batch<int>& batch, seda::Emit<int>& emit) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      seen(batch[i]);
      batch[i] == 3 ? batch.fail(i, "three") : emit.from(batch, i, 2 * batch[i]);
    }
  };
  const auto service = graph.service(
      input,
      graph.stage<int>("twice", input, seda::serial, seda::batched(twice), {.batch = {4, 1h}}));
  const seda::Pipeline pipeline{std::move(graph)};
  const std::stop_source stop;
  auto first = service.ask(1);
  service.ask(2, {.stop = stop.get_token()});
  stop.request_stop();
  auto third = service.ask(3);
  CHECK(service.ask(4).get() == 8);
  CHECK(first.get() == 2);
  CHECK_THROWS_WITH(third.get(), "twice: three");
  CHECK(seen.values() == std::vector{1, 3, 4});
}

TEST_CASE("every request ends, and with its own reply, whatever races with it" *
          doctest::test_suite("hand-off")) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Server server{{.workers = 3,
                   .queue = {.capacity = 16, .when_full = static_cast<seda::WhenFull>(seed % 4)},
                   .retry = seda::Retry{2, 10us}}};
    server.start();
    std::atomic<int> wrong = 0;
    const auto client = [&](unsigned own_seed) { wrong += wrong_replies(server, own_seed); };
    {
      const std::jthread one{client, seed + 1};
      const std::jthread other{client, seed + 100};
      server.begun.await(1 + (seed % 5));
      accounted(server.pipeline->stop(seed % 2 == 0 ? 0s : 1h));
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a failure on one branch leaves the terms in force on the others") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  Gate gate;
  const Plain failing = [](const int&, auto) -> int { throw std::runtime_error{"down"}; };
  const Plain slow = [&](const int& event, auto) { return gate.pass(), event; };
  graph.ignore(graph.stage("slow", input, seda::serial, slow));
  const auto service = graph.service(input, graph.stage("failing", input, seda::serial, failing));
  seda::Pipeline pipeline{std::move(graph), Log::discarded()};
  const std::stop_source stop;
  input.send(0);
  input.send(1, {.stop = stop.get_token()});
  CHECK_THROWS_WITH(service.ask(2, {.stop = stop.get_token()}).get(), "down");
  stop.request_stop();
  gate.open();
  CHECK(accounted(pipeline.stop()).stage("slow").cancelled == 2);
}

}  // namespace test
