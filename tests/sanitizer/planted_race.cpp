// Two workers write one variable with no lock. ThreadSanitizer must say so, or a clean run of the
// other tests would prove nothing.

#include <atomic>
#include <seda/seda.hpp>
#include <thread>

int main() {
  seda::Graph graph;
  const auto input = graph.input<int>("input");
  std::atomic<int> inside = 0;
  int unguarded = 0;
  const auto race = [&](int event) {
    inside.fetch_add(1, std::memory_order_relaxed);
    while (inside.load(std::memory_order_relaxed) < 2) {
      std::this_thread::yield();
    }
    unguarded += event;
    inside.fetch_add(1, std::memory_order_relaxed);
    while (inside.load(std::memory_order_relaxed) < 4) {
      std::this_thread::yield();
    }
  };
  graph.sink("race", input, seda::parallel, race, {.workers = 2});
  seda::Pipeline pipeline{std::move(graph)};
  input.send(1);
  input.send(2);
  pipeline.stop();
}
