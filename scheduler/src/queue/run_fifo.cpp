#include "seda/scheduler/queue/run_fifo.hpp"

#include <concurrentqueue.h>

#include <mutex>
#include <new>
#include <utility>

namespace seda::scheduler {
namespace fifo {

struct Traits : moodycamel::ConcurrentQueueDefaultTraits {
  // Only the one token produces, so the table of anonymous producers is left out.
  // NOLINTNEXTLINE(readability-identifier-naming): moodycamel looks for this name.
  static constexpr std::size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
};

// ThreadSanitizer cannot follow the fences by which moodycamel hands a slot over, so in such a
// build a lock shows it the same order. Unlike a suppression, the lock hides no race elsewhere.
#ifdef SEDA_THREAD_SANITIZER
using HandOff = std::mutex;
#else
struct HandOff {
  void lock() {}
  void unlock() {}
};
#endif

}  // namespace fifo

struct RunFifo::State {
  moodycamel::ConcurrentQueue<Run, fifo::Traits> runs{fifo::Traits::BLOCK_SIZE};
  moodycamel::ProducerToken producer{runs};
  fifo::HandOff hand_off;
};

RunFifo::RunFifo() : state_{std::make_unique<State>()} {}

RunFifo::~RunFifo() = default;

void RunFifo::push(Run run) {
  const std::scoped_lock order{state_->hand_off};
  if (!state_->runs.enqueue(state_->producer, std::move(run))) {
    throw std::bad_alloc{};
  }
}

Run RunFifo::pop() {
  const std::scoped_lock order{state_->hand_off};
  Run run;
  state_->runs.try_dequeue_from_producer(state_->producer, run);
  return run;
}

}  // namespace seda::scheduler
