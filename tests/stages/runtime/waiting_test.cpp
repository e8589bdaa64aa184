// Waiting costs no CPU, and ends on time. The test `waiting_with_the_clock_set_*` runs these again
// in a process whose wall clock is wrong.
#include <ctime>
#include <thread>

#include "support/pipelines.hpp"

namespace {

using namespace std::chrono_literals;

constexpr seda::Duration long_event = 500ms;

void take_long(int /*event*/ = 0) { std::this_thread::sleep_for(long_event); }

// A wait that spins has a share near 1, or a third of that on a crowded machine.
void check_idle(const auto& wait) {
  const auto thread_cpu = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  };
  const std::clock_t process_before = std::clock();
  const seda::Duration thread_before = thread_cpu();
  wait();
  CHECK(seda::to_seconds(thread_cpu() - thread_before) < 0.1 * seda::to_seconds(long_event));
  if (!test::sanitized) {
    CHECK(static_cast<double>(std::clock() - process_before) / CLOCKS_PER_SEC <
          0.2 * seda::to_seconds(long_event));
  }
}

seda::Graph one_event_for(const auto& handler) {
  seda::Graph graph;
  graph.sink("sink", test::count_to(graph, 1), seda::parallel, handler);
  return graph;
}

}  // namespace

TEST_SUITE_BEGIN("waiting");

TEST_CASE("waiting for a pipeline to end is idle") {
  seda::Pipeline pipeline{one_event_for([](int) { take_long(); })};
  check_idle([&] { CHECK(pipeline.wait().ok()); });
}

TEST_CASE("waiting for a pipeline to stop is idle") {
  test::Gate gate;
  seda::Pipeline pipeline{one_event_for([&](int) {
    gate.pass();
    take_long();
  })};
  gate.await_arrivals(1);
  gate.open();
  check_idle([&] { CHECK(pipeline.stop().stage("sink").completed == 1); });
}

TEST_CASE("waiting for an executor is idle") {
  seda::Executor executor{"executor"};
  executor.post([] { take_long(); });
  check_idle([&] { executor.wait_idle(); });
}

TEST_CASE("a wait with a limit is idle, and lasts as long as the limit") {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  graph.sink("sink", input, seda::parallel, [](int) {});
  seda::Pipeline pipeline{std::move(graph)};
  const seda::TimePoint start = seda::Clock::now();
  check_idle([&] { CHECK_FALSE(pipeline.wait_for(long_event)); });
  CHECK(seda::Clock::now() - start >= long_event);
}

TEST_SUITE_END();
