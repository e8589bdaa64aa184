#pragma once

#include <memory>

#include "seda/scheduler/queue/run.hpp"

namespace seda::scheduler {

// The lock-free link between a queue's senders and its workers, on moodycamel's ConcurrentQueue.
// One push and one pop may run at the same time.
//
// moodycamel keeps order only within a producer, so every push goes through one producer token. The
// resulting total order is what fair fan-in, serial stages and `drop_oldest` depend on.
class RunFifo {
 public:
  RunFifo();
  RunFifo(const RunFifo&) = delete;
  RunFifo& operator=(const RunFifo&) = delete;
  ~RunFifo();

  void push(Run run);

  // An empty run if there is none.
  Run pop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace seda::scheduler
