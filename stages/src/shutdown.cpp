#include "shutdown.hpp"

#include <algorithm>

namespace seda::detail {
namespace {

constexpr Duration sweep_period = std::chrono::milliseconds{1};

}  // namespace

void Shutdown::request(TimePoint drain_until, TimePoint deadline) {
  {
    const std::lock_guard lock{mutex_};
    requested_ = true;
    deadline_ = std::min(deadline_, deadline);
    drain_until_ = std::min(drain_until_, drain_until);
  }
  for (const auto& node : topology_.nodes()) {
    node->end_input();
  }
}

bool Shutdown::requested() {
  const std::lock_guard lock{mutex_};
  return requested_;
}

TimePoint Shutdown::advance(TimePoint now) {
  std::unique_lock lock{mutex_};
  const TimePoint drain_until = drain_until_;
  const TimePoint deadline = deadline_;
  lock.unlock();

  if (now < drain_until || ended()) {
    return drain_until;
  }
  if (now >= deadline || all_finished()) {
    write_off();
    return never;
  }
  freeze();
  for (WorkerNode* node : topology_.main_line()) {
    node->sweep();
  }
  if (now >= drain_until + (deadline - drain_until) / 2) {
    for (const auto& node : topology_.nodes()) {
      if (!topology_.serves_failed(*node)) {
        node->finish();
      }
    }
  }
  return std::min(now + sweep_period, deadline);
}

bool Shutdown::all_finished() const {
  return std::ranges::all_of(topology_.nodes(),
                             [](const auto& node) { return node->finished() && !node->running(); });
}

// All freeze before any is interrupted, or events let out of order could reach a handler.
void Shutdown::freeze() {
  if (std::exchange(frozen_, true)) {
    return;
  }
  for (WorkerNode* node : topology_.main_line()) {
    node->queue()->freeze();
  }
  for (WorkerNode* node : topology_.main_line()) {
    node->interrupt();
  }
}

void Shutdown::write_off() {
  written_off_ = true;
  for (WorkerNode* node : topology_.workers()) {
    node->queue()->freeze();
  }
  for (const auto& node : topology_.nodes()) {
    if (node->running()) {
      stuck_.push_back(node.get());
    }
  }
  for (const auto& node : topology_.nodes()) {
    node->end_input();
    node->write_off();
  }
}

}  // namespace seda::detail
