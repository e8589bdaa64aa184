#include <array>

#include "support/pipelines.hpp"
#include "support/requests.hpp"

namespace test {

TEST_CASE("an executor runs any function on its own threads, and can be waited for") {
  const seda::Executor pool{"workshop"};
  std::atomic<int> sum = 0;
  for (const int number : range(1, 10'000)) {
    pool.post([&, held = std::make_unique<int>(number)] { sum += *held; });
  }
  pool.post([&, large = std::array<int, 100>{5}](const std::stop_token&) { sum += large[0]; });
  CHECK(pool.wait_idle());
  CHECK(sum == 50'005'005);
  CHECK(threads_named("workshop") >= 1);
  CHECK_FALSE(pool.running_in_this_thread());
  CHECK(pool.submit([&] { return pool.running_in_this_thread(); }).get());
  CHECK(*pool.submit([] { return std::make_unique<int>(3); }).get() == 3);
  CHECK_THROWS_AS(pool.submit([&] { pool.wait_idle(); }).get(), std::logic_error);
}

TEST_CASE("what a task throws goes to its future, or else to the log") {
  Log log;
  seda::Executor pool{"pool", {}, log.options()};
  CHECK_THROWS_AS(pool.submit([] { throw 7; }).get(), int);
  pool.post([] { throw std::runtime_error{"unseen"}; });
  CHECK(accounted(pool.pipeline().stop()).stage("pool").unhandled == 1);
  CHECK(log.text() == "pool: unseen\n");
  CHECK_THROWS_AS(pool.post([] {}), seda::RequestError);
  CHECK(cause_of(pool.submit([] {})) == seda::Cause::stopped);
}

TEST_CASE("a task can be refused, cancelled or timed out") {
  Gate gate;
  const seda::Executor pool{"pool", seda::serial, {.queue = {.capacity = 1}, .timeout = 20ms}};
  CHECK(cause_of(pool.submit([&] { gate.pass(); })) == seda::Cause::timeout);
  const std::stop_source stop;
  bool ran = false;
  auto cancelled = pool.submit([&] { ran = true; }, {.stop = stop.get_token()});
  CHECK(pool.try_post([] {}) == seda::SendStatus::full);
  CHECK_FALSE(pool.wait_idle(1ms));
  stop.request_stop();
  CHECK(cause_of(std::move(cancelled)) == seda::Cause::cancelled);
  gate.open();
  CHECK(pool.wait_idle());
  CHECK_FALSE(ran);
}

TEST_CASE("an executor's own workers post past its capacity, up to the limit, even in a drain") {
  seda::Graph graph;
  const seda::Executor pool{graph, "pool", seda::serial, {.queue = {.capacity = 2}}};
  seda::Pipeline pipeline{std::move(graph)};
  Gate gate;
  std::size_t ran = 0;
  auto flood = pool.submit([&] {
    gate.pass();
    while (true) {
      pool.post([&] { ++ran; });
    }
  });
  pipeline.request_stop(1h);
  gate.open();
  CHECK(cause_of(std::move(flood)) == seda::Cause::rejected);
  CHECK(accounted(pipeline.wait()).ok());
  CHECK(ran == 2 + seda::Executor::overdraft);
}

TEST_CASE("workers that wait for tasks behind them make the pool grow") {
  const seda::Executor pool{"pool", {.queue = {.capacity = 1}}};
  const std::function<int(int)> count = [&](int depth) {
    if (depth == 0) {
      return 1;
    }
    auto left = pool.submit([&, depth] { return count(depth - 1); });
    auto right = pool.submit([&, depth] { return count(depth - 1); });
    return left.get() + right.get();
  };
  CHECK(pool.submit([&] { return count(4); }).get() == 16);
}

TEST_CASE("a chain of tasks that each wait for the next gets a worker for each") {
  const seda::Executor pool{"pool"};
  const std::function<int(int)> descend = [&](int depth) {
    return depth == 0 ? 0 : 1 + pool.submit([&, depth] { return descend(depth - 1); }).get();
  };
  CHECK(descend(40) == 40);
}

TEST_CASE("in a drain, a graph's executors take tasks from its stages, and from nobody else") {
  seda::Graph graph;
  const seda::Executor first{graph, "first"};
  const seda::Executor second{graph, "second"};
  Gate gate;
  std::atomic<int> ran = 0;
  graph.sink("poster", count_to(graph, 100), seda::serial, [&](int) {
    gate.pass();
    first.post([&] { second.post([&] { ++ran; }); });
  });
  seda::Pipeline pipeline{std::move(graph)};
  wait_until([&] { return pipeline.report().stage("poster").received == 100; });
  pipeline.request_stop(1h);
  CHECK(first.try_post([] {}) == seda::SendStatus::closed);
  CHECK(cause_of(first.submit([] {})) == seda::Cause::stopped);
  gate.open();
  CHECK(accounted(pipeline.wait()).ok());
  CHECK(ran == 100);
}

TEST_CASE("a drain waits for a task that executors pass back and forth") {
  for (int round = 0; round < 20; ++round) {
    seda::Graph graph;
    const std::array pools{seda::Executor{graph, "even"}, seda::Executor{graph, "odd"}};
    std::atomic<std::size_t> left = 500;
    std::function<void()> pass = [&] {
      if (const std::size_t turn = --left; turn > 0) {
        pools.at(turn % 2).post(pass);
      }
    };
    seda::Pipeline pipeline{std::move(graph)};
    pools.front().post(pass);
    CHECK(accounted(pipeline.stop(1h)).ok());
    CHECK(left == 0);
  }
}

}  // namespace test
