// Feeds a graph from the program's own thread, and shows named outputs, fan-in and `failed`.

#include <iostream>
#include <seda/seda.hpp>
#include <stdexcept>

namespace {

struct Order {
  int id;
  int cents;
};

void sort_by_size(const Order& order, seda::Emit<Order>& emit) {
  if (order.cents <= 0) {
    throw std::invalid_argument{"there is nothing to pay"};
  }
  emit.to(order.cents < 10'000 ? "small" : "large", order);
}

Order give_discount(Order order) {
  order.cents -= order.cents / 10;
  return order;
}

}  // namespace

int main() try {
  seda::Graph graph;
  const auto orders = graph.input<Order>("orders");
  const auto sorted =
      graph.split<Order>("sort", orders, seda::parallel, {"small", "large"}, sort_by_size);
  const auto discounted = graph.stage("discount", sorted["large"], seda::parallel, give_discount,
                                      {.workers = {1, 8}, .queue = {.capacity = 100}});
  int total = 0;
  graph.sink("bill", seda::merge(sorted["small"], discounted), seda::serial,
             [&](const Order& order) { total += order.cents; });
  graph.sink("refuse", sorted.failed(), seda::serial, [](const seda::Failure<Order>& failure) {
    if (failure.event) {
      std::cout << "order " << failure.event->id << ": " << failure.reason << '\n';
    }
  });

  seda::Pipeline pipeline{std::move(graph)};
  for (const Order order : {Order{1, 500}, Order{2, 0}, Order{3, 20'000}}) {
    orders.send(order);
  }
  const seda::Report report = pipeline.stop();
  std::cout << "billed " << total << '\n';
  return report.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
