#pragma once

#include "seda/controller/sample.hpp"
#include "seda/scheduler/pool/time_meter.hpp"
#include "seda/scheduler/queue/queue.hpp"

namespace seda::detail {

WorkerTime to_worker_time(const scheduler::TimeSplit& split);

// Turns the running totals of a queue into samples. Not thread-safe.
class Sampler {
 public:
  // `cancelled` counts the queue's dropped events that were cancelled, and so are no sign of
  // overload.
  Sample take(scheduler::Queue& queue, std::uint64_t cancelled, Duration interval);

 private:
  scheduler::Queue::Status last_;
  std::uint64_t cancelled_ = 0;
};

}  // namespace seda::detail
