#include "shutdown.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace seda::detail {
namespace {

using scheduler::Outcome;

constexpr Duration sweep_period = std::chrono::milliseconds{1};

}  // namespace

void Shutdown::request(Duration drain, Duration timeout) {
  const TimePoint drain_until = clock_.after(drain);
  const TimePoint deadline = clock_.after(timeout);
  const std::scoped_lock lock{mutex_};
  requested_ = true;
  deadline_ = std::min(deadline_, deadline);
  drain_until_ = std::min(drain_until_, drain_until);
}

bool Shutdown::requested() {
  const std::scoped_lock lock{mutex_};
  return requested_;
}

Duration Shutdown::time_left() {
  const std::scoped_lock lock{mutex_};
  return deadline_ - clock_.now();
}

TimePoint Shutdown::advance(TimePoint now) {
  std::unique_lock lock{mutex_};
  const bool requested = requested_;
  const TimePoint drain_until = drain_until_;
  const TimePoint deadline = deadline_;
  lock.unlock();

  if (!requested || ended()) {
    return never;
  }
  const TimePoint running = clock_.at(now);
  if (running < drain_until) {
    const bool deferring = defer_in_slow_stages();
    const bool emptying = empty_useless_stages();
    const bool closing = close_idle_executors();
    return deferring || emptying || closing ? now + sweep_period : after(drain_until - running);
  }
  close_executors();
  if (running >= deadline || all_finished()) {
    written_off_ = true;
    cutoff_.write_off();
    return never;
  }
  overdue_ = true;
  cutoff_.advance(now, deadline - drain_until, deadline - running);
  return now + std::min(sweep_period, deadline - running);
}

bool Shutdown::all_finished() const {
  return std::ranges::all_of(topology_.nodes(),
                             [](const auto& node) { return node->finished() && !node->running(); });
}

// True if any event was deferred, in which case there may be more.
bool Shutdown::defer_in_slow_stages() {
  constexpr Duration slow = std::chrono::milliseconds{100};
  if (!topology_.has_resumable_source()) {
    return false;
  }
  bool any = false;
  for (QueueNode* node : topology_.workers()) {
    if (node->has_event_older_than(slow)) {
      node->queue()->begin_deferring();
      any = node->queue()->defer_waiting() || any;
    }
  }
  return any;
}

// The events of these stages end as the broken stage's do: dropped or failed. True if any stage is
// broken.
bool Shutdown::empty_useless_stages() {
  const std::map<const Node*, Outcome> fates = topology_.useless_stages();
  for (QueueNode* node : std::views::reverse(topology_.workers())) {
    if (fates.contains(node) && !node->broken()) {
      node->queue()->freeze();
      node->give_up_order();
      node->sweep(fates.at(node));
    }
  }
  if (!fates.empty()) {
    topology_.free_stalled_events(Clock::now());
  }
  return !fates.empty();
}

// Closes the executors once all are idle and no other stage can post. True while only executors are
// left. One executor may post to another just after the other was seen idle. But if all are idle at
// two checks and have received nothing in between, they were all idle at once.
bool Shutdown::close_idle_executors() {
  std::set<const Node*> parts;
  std::vector<QueueNode*> executors;
  for (const InputNode* input : topology_.task_inputs()) {
    executors.push_back(&dynamic_cast<QueueNode&>(*topology_.readers(*input).front()));
    parts.insert({input, executors.back()});
  }
  const auto may_post = [&](const auto& node) {
    return !node->finished() && !parts.contains(node.get());
  };
  if (std::ranges::all_of(parts, &Node::finished) ||
      std::ranges::any_of(topology_.nodes(), may_post)) {
    return false;
  }
  bool idle = true;
  std::uint64_t received = 0;
  for (QueueNode* executor : executors) {
    received += executor->queue()->status().received;  // Counted before and after the check.
    idle = idle && executor->queue()->wait_until_idle(Clock::now());
    received += executor->queue()->status().received;
  }
  const auto seen = idle ? std::optional{received} : std::nullopt;
  if (std::exchange(received_when_idle_, seen) == seen && idle) {
    close_executors();
  }
  return true;
}

void Shutdown::close_executors() {
  std::ranges::for_each(topology_.task_inputs(), &InputNode::close);
}

}  // namespace seda::detail
