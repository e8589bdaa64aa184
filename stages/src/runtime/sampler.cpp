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

Sample Sampler::take(scheduler::Queue& queue, std::uint64_t cancelled, Duration interval) {
  using Status = scheduler::Queue::Status;
  const Status status = queue.status();
  const Status last = std::exchange(last_, status);
  const auto growth = [&](auto count) { return static_cast<double>(count(status) - count(last)); };
  const scheduler::Costs costs = queue.take_costs();
  const bool filling = queue.batch_due() != never && !queue.has_claimable();
  const auto backlog = static_cast<std::size_t>(filling ? 0 : status.waiting.events);
  const double shed =
      growth([](const Status& s) { return s.refused + s.turned_away.failed + s.tally.dropped; }) -
      static_cast<double>(cancelled - std::exchange(cancelled_, cancelled));
  return {
      .interval = to_seconds(interval),
      .offered = growth([](const Status& s) { return s.received + s.refused; }),
      .completed = growth([](const Status& s) { return s.tally.completed; }),
      .failed = growth(
          [](const Status& s) { return s.tally.failed - s.turned_away.failed + s.postponements; }),
      .timings = {costs.events, costs.sum, costs.squares, costs.runs},
      .backlog = backlog,
      .overflowing = status.senders_waiting || shed > 0,
      .in_flight = static_cast<std::size_t>(status.in_flight),
      .oldest_in_flight = to_seconds(status.oldest_claim),
  };
}

}  // namespace seda::detail
