// From idle, 5,000 events a second that each sleep for 10 ms.

#include <algorithm>
#include <atomic>
#include <seda/seda.hpp>
#include <thread>

#include "harness.hpp"
#include "rig.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

struct Response {
  double most_held;  // From 250 ms on.
  double threads;
  double threads_after_rest;
};

Response meet_surge(const seda::ControllerFactory& controller, seda::Duration rest) {
  constexpr std::size_t per_second = 5000;
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  std::atomic<std::size_t> done = 0;
  const auto handle = [&](int) {
    std::this_thread::sleep_for(10ms);
    ++done;
  };
  graph.sink("stage", input, seda::parallel, handle, {.controller = controller});
  seda::Pipeline pipeline{std::move(graph), quiet()};
  const auto threads = [&] {
    return static_cast<double>(pipeline.report().stage("stage").threads);
  };
  std::this_thread::sleep_for(100ms);
  std::size_t held = 0;
  send_paced(2 * per_second, per_second, [&](std::size_t sent) {
    held = sent >= per_second / 4 ? std::max(held, sent - done) : 0;
    std::ignore = input.try_send(0);  // One that is refused counts as held for ever.
  });
  const double at_peak = threads();
  std::this_thread::sleep_for(rest);
  const Response response{static_cast<double>(held), at_peak, threads()};
  pipeline.abandon(10s);
  return response;
}

}  // namespace

void surge() {
  std::vector<double> threads;
  std::vector<Contender> contenders;
  for (const Sizer& sizer : sizers()) {
    contenders.push_back({sizer.name, [sizer, &threads] {
                            const Response response = meet_surge(sizer.controller, 0s);
                            if (!sizer.controller) {
                              threads.push_back(response.threads);
                            }
                            return response.most_held;
                          }});
  }
  const std::vector<double> held = race(contenders);
  print_at_most("adaptive: events in the stage from 250 ms on", held[0], 149, "");
  for (std::size_t i = 1; i < held.size(); ++i) {
    print_figure(contenders[i].name + ": events not served", held[i], "");
  }
  print_at_most("threads", median(threads), 80, "");
  print_at_most("threads after the idle timeout",
                meet_surge({}, seda::StageOptions{}.idle_timeout + 1s).threads_after_rest, 1, "");
}

}  // namespace bench
