#pragma once

#include "seda/controller/sample.hpp"
#include "seda/scheduler/pool.hpp"
#include "seda/scheduler/queue.hpp"

namespace seda::detail {

WorkerTime to_worker_time(const scheduler::TimeSplit& split);

// Turns the running totals of a queue and its pool into samples. Not thread-safe.
class Sampler {
 public:
  Sample take(scheduler::Queue& queue, scheduler::Pool& pool, TimePoint now, Duration interval);

 private:
  scheduler::Queue::Status last_;
};

}  // namespace seda::detail
