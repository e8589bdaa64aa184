#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <thread>

namespace bench {

// Runs `feed(first_queue)` on this thread, and a thread for each of `steps` stages and for the
// sink.
template <class Queue, class Feed, class Step, class Sink>
void run_thread_chain(std::uint64_t events, std::size_t steps, std::size_t capacity, Feed feed,
                      Step step, Sink sink) {
  std::deque<Queue> queues;
  for (std::size_t i = 0; i <= steps; ++i) {
    queues.emplace_back(capacity);
  }
  std::deque<std::jthread> threads;
  for (std::size_t stage = 0; stage < steps; ++stage) {
    threads.emplace_back([&, &from = queues[stage], &to = queues[stage + 1]] {
      for (std::uint64_t i = 0; i < events; ++i) {
        to.push(step(from.pop()));
      }
    });
  }
  threads.emplace_back([&, &from = queues.back()] {
    for (std::uint64_t i = 0; i < events; ++i) {
      sink(from.pop());
    }
  });
  feed(queues.front());
}

}  // namespace bench
