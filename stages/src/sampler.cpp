#include "sampler.hpp"

#include <utility>

namespace seda::detail {

WorkerTime to_worker_time(const scheduler::TimeSplit& split) {
  return {.idle = to_seconds(split.idle),
          .on_cpu = to_seconds(split.on_cpu),
          .awaiting_cpu = to_seconds(split.awaiting_cpu),
          .blocked = to_seconds(split.blocked),
          .downstream = to_seconds(split.downstream)};
}

Sample Sampler::take(scheduler::Queue& queue, scheduler::Pool& pool, TimePoint now,
                     Duration interval) {
  using Status = scheduler::Queue::Status;
  const Status status = queue.status();
  const Status last = std::exchange(last_, status);
  const auto growth = [&](auto count) { return static_cast<double>(count(status) - count(last)); };
  const scheduler::Pool::Status threads = pool.status();
  const scheduler::Costs costs = queue.take_costs();
  const auto backlog = static_cast<std::size_t>(status.waiting.events);
  const bool overflowing =
      status.senders_waiting || growth([](const Status& s) {
                                  return s.refused + s.turned_away.failed + s.tally.dropped;
                                }) > 0;
  return {
      .interval = to_seconds(interval),
      .offered = growth([](const Status& s) { return s.received + s.refused; }),
      .completed = growth([](const Status& s) { return s.tally.completed; }),
      .failed = growth(
          [](const Status& s) { return s.tally.failed - s.turned_away.failed + s.postponements; }),
      .time = to_worker_time(pool.meter().read(now, backlog > 0 || overflowing)),
      .timings = {costs.events, costs.sum, costs.squares, costs.runs},
      .backlog = backlog,
      .overflowing = overflowing,
      .in_flight = static_cast<std::size_t>(status.in_flight),
      .oldest_in_flight = to_seconds(status.oldest_claim),
      .workers = threads.size,
      .threads = threads.threads,
      .min_workers = threads.min,
      .max_workers = threads.max,
  };
}

}  // namespace seda::detail
