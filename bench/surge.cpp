// From idle, 5,000 events a second that each sleep for 10 ms.

#include <algorithm>
#include <atomic>
#include <seda/seda.hpp>
#include <thread>

#include "harness.hpp"
#include "workloads.hpp"

namespace bench {

void surge() {
  using namespace std::chrono_literals;
  constexpr std::size_t per_second = 5000;
  constexpr std::size_t events = 2 * per_second;
  std::vector<double> most_held;
  std::vector<double> threads;
  std::vector<double> threads_later;
  for (int round = 0; round < rounds; ++round) {
    seda::Graph graph;
    const auto input = graph.input<int>("input");
    std::atomic<std::size_t> done = 0;
    graph.sink("stage", input, seda::parallel, [&](int) {
      std::this_thread::sleep_for(10ms);
      ++done;
    });
    seda::Pipeline pipeline{std::move(graph)};
    std::this_thread::sleep_for(100ms);
    std::size_t held = 0;
    send_paced(events, per_second, [&](std::size_t sent) {
      held = sent >= per_second / 4 ? std::max(held, sent - done) : 0;
      input.send(0);
    });
    most_held.push_back(static_cast<double>(held));
    threads.push_back(static_cast<double>(pipeline.report().stage("stage").threads));
    if (round == 0) {
      std::this_thread::sleep_for(seda::StageOptions{}.idle_timeout + 1s);
      threads_later.push_back(static_cast<double>(pipeline.report().stage("stage").threads));
    }
    verify(pipeline.stop().ok() && done == events, "every event is handled");
  }
  print_at_most("events in the stage from 250 ms on", median(most_held), 149, "");
  print_at_most("threads", median(threads), 80, "");
  print_at_most("threads after the idle timeout", median(threads_later), 1, "");
}

}  // namespace bench
