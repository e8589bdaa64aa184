#include "seda/scheduler/queue/arrivals.hpp"

#include <utility>

namespace seda::scheduler {

Run take_first(std::deque<Run>& runs, std::int64_t most) {
  if (runs.front().size() > most) {
    return runs.front().take_front(most);
  }
  Run run = std::move(runs.front());
  runs.pop_front();
  return run;
}

void Arrivals::push(Run run) {
  const Amount amount = run.amount();
  run.set_accepted(Clock::now());
  fifo_.push(std::move(run));
  if (amount.bytes != 0) {
    entered_bytes_ += amount.bytes;
  }
  entered_events_ += amount.events;
}

// Checks the count first, since a run is in the FIFO for a moment before push() has counted it.
bool Arrivals::pull() {
  Run run = pulled_ < entered() ? fifo_.pop() : Run{};
  if (run.empty()) {
    return false;
  }
  pulled_ += run.size();
  front_.push_back(std::move(run));
  return true;
}

const Run* Arrivals::peek(std::int64_t most) {
  if (front_.empty() && !pull()) {
    return nullptr;
  }
  // Events that were published one by one often lie side by side, and can leave as one run.
  while (front_[0].size() < most && front_[0].amount().bytes < Run::large_enough.bytes &&
         (front_.size() > 1 || pull()) && front_[0].absorb(front_[1])) {
    front_.erase(front_.begin() + 1);
  }
  return &front_.front();
}

Run Arrivals::discard(std::int64_t most) {
  if (peek(most) == nullptr) {
    return {};
  }
  Run run = take_first(front_, most);
  taken_ += run.size();
  return run;
}

Run Arrivals::take(std::int64_t most) {
  Run run = discard(most);
  run.set_sequence(std::exchange(sequence_, sequence_ + run.size()));
  return run;
}

}  // namespace seda::scheduler
