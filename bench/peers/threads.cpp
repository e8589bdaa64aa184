#include <blockingconcurrentqueue.h>

#include "mutex_queue.hpp"
#include "relay_jobs.hpp"
#include "thread_chain.hpp"

namespace bench {
namespace {

// Unbounded, and with the tokens that make it fastest.
template <class T>
class MoodycamelQueue {
 public:
  explicit MoodycamelQueue(std::size_t preallocated) : queue_{preallocated} {}

  void push(T event) { queue_.enqueue(producer_, std::move(event)); }

  T pop() {
    T event{};
    queue_.wait_dequeue(consumer_, event);
    return event;
  }

 private:
  moodycamel::BlockingConcurrentQueue<T> queue_;
  moodycamel::ProducerToken producer_{queue_};
  moodycamel::ConsumerToken consumer_{queue_};
};

template <template <class> class Queue>
auto relay_on() {
  return for_any_job([]<class Work>(Work, std::uint64_t events, std::size_t capacity) {
    using Event = Work::Event;
    std::uint64_t sum = 0;
    run_thread_chain<Queue<Event>>(
        events, 3, capacity,
        [&](auto& queue) {
          for (std::uint64_t i = 0; i < events; ++i) {
            queue.push(Work::make(i));
          }
        },
        [](Event event) { return Work::step(std::move(event)); },
        [&](const Event& event) { sum += Work::weigh(event); });
    return sum;
  });
}

}  // namespace

Relay moodycamel_threads() {
  return {
      "thread per stage, moodycamel", "preallocated", {1024, 65536}, relay_on<MoodycamelQueue>()};
}

Relay mutex_threads() {
  return {"thread per stage, mutex queue", "capacity", {256, 4096, 65536}, relay_on<MutexQueue>()};
}

}  // namespace bench
