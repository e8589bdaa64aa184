#include <iostream>
#include <seda/seda.hpp>
#include <thread>

int main() {
  seda::Graph graph;
  auto numbers = graph.source<int>("numbers", [](auto& emit) {
    for (int n = 1; n <= 2000; ++n) {
      emit(n);
    }
  });
  auto doubled = graph.stage("lookup", numbers, seda::ordered, [](int n) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});  // It blocks, so the pool grows.
    return 2 * n;
  });
  int sum = 0;
  graph.sink("sum", doubled, seda::serial, [&](int n) { sum += n; });

  const seda::Report report = seda::Pipeline{std::move(graph)}.wait();
  std::cout << sum << '\n';  // 4002000, in well under a second where one thread takes 20
  return report.ok() ? 0 : 1;
}
