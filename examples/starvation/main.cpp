// Light requests beside a component that blocks: first on one shared pool, then on a stage each.

#include <algorithm>
#include <iostream>
#include <seda/seda.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Request {
  bool slow;
  seda::TimePoint sent;
};

// Returns how long the request took, if it is a light one.
std::optional<seda::Duration> serve(Request request) {
  if (request.slow) {
    std::this_thread::sleep_for(50ms);  // A call to a slow back end.
    return std::nullopt;
  }
  return seda::Clock::now() - request.sent;
}

void show_latency(const char* title, bool shared) {
  seda::Graph graph;
  const auto light = graph.input<Request>("light requests");
  const auto slow = graph.input<Request>("slow requests");
  seda::Stream<seda::Duration> served;
  if (shared) {
    served = graph.stage("pool", seda::merge(light, slow), seda::parallel, serve, {.workers = 8});
  } else {
    served = seda::merge(graph.stage("light", light, seda::parallel, serve),
                         graph.stage("slow", slow, seda::parallel, serve));
  }
  std::vector<seda::Duration> latencies;
  graph.sink("record", served, seda::serial,
             [&](seda::Duration took) { latencies.push_back(took); });

  seda::Pipeline pipeline{std::move(graph)};
  for (int i = 0; i < 200; ++i) {
    slow.send({true, seda::Clock::now()});
    light.send({false, seda::Clock::now()});
    std::this_thread::sleep_for(2ms);
  }
  pipeline.stop();
  std::ranges::sort(latencies);
  std::cout << title << ": half of the light requests took over "
            << 1000 * seda::to_seconds(latencies.at(latencies.size() / 2)) << " ms\n";
}

}  // namespace

int main() {
  show_latency("one pool of 8 threads", true);
  show_latency("a stage each", false);
}
