#include "shutdown.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

namespace seda::detail {
namespace {

using scheduler::Outcome;

constexpr Duration sweep_period = std::chrono::milliseconds{1};

}  // namespace

void Shutdown::request(TimePoint drain_until, TimePoint deadline) {
  const std::lock_guard lock{mutex_};
  requested_ = true;
  deadline_ = std::min(deadline_, deadline);
  drain_until_ = std::min(drain_until_, drain_until);
}

bool Shutdown::requested() {
  const std::lock_guard lock{mutex_};
  return requested_;
}

TimePoint Shutdown::deadline() {
  const std::lock_guard lock{mutex_};
  return deadline_;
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
  if (now < drain_until) {
    const bool emptying = empty_useless_stages();
    return close_idle_executors() || emptying ? now + sweep_period : drain_until;
  }
  close_executors();
  if (now >= deadline || all_finished()) {
    write_off();
    return never;
  }
  overdue_ = true;
  abandon(now, drain_until, deadline);
  return std::min(now + sweep_period, deadline);
}

bool Shutdown::all_finished() const {
  return std::ranges::all_of(topology_.nodes(),
                             [](const auto& node) { return node->finished() && !node->running(); });
}

// Their events end as those of the broken stage do: dropped or failed. True if any is broken.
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
    topology_.tend(Clock::now());
  }
  return !fates.empty();
}

// True if it is waiting for them. One may post to another just after that has been seen idle. But
// if all are idle at two looks and have received nothing between, they were all idle at once.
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
    received += executor->queue()->status().received;  // Both before and after the look.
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

void Shutdown::abandon(TimePoint now, TimePoint drain_until, TimePoint deadline) {
  const double left = to_seconds(deadline - now) / to_seconds(deadline - drain_until);
  // Whether no more than `share` of a stage's time is left. Each `failed` output on the way to it
  // puts that time into the last quarter of the time before.
  const auto is_due = [&](const Node& node, double share) {
    const int depth = topology_.failure_depth(node);
    return (depth == 0 || depth < topology_.deepest_failure()) &&
           left <= share * std::pow(0.25, depth);
  };
  // Readers come first: events that are let out of order must not reach a handler.
  for (QueueNode* node : std::views::reverse(topology_.workers())) {
    if (is_due(*node, 1)) {
      node->queue()->freeze();
      if (std::ranges::all_of(topology_.readers(*node),
                              [&](Node* reader) { return is_due(*reader, 1); })) {
        node->give_up_order();
      }
      interrupt(*node, node->running());
      node->sweep(Outcome::abandoned);
    }
  }
  topology_.tend(now);
  for (const auto& node : topology_.nodes()) {
    if (is_due(*node, 0.5) && node->swept_clean()) {
      node->finish();
    }
  }
}

void Shutdown::interrupt(QueueNode& node, bool at_work) {
  if (!interrupted_.insert(&node).second) {
    return;
  }
  if (at_work || node.report().workers_stuck > 0) {
    errands_.run([&node] { node.interrupt(); });
  } else {
    node.interrupt();  // No handler is there to have registered a callback.
  }
}

void Shutdown::write_off() {
  written_off_ = true;
  for (QueueNode* node : topology_.workers()) {
    node->queue()->freeze();
  }
  for (const auto& node : topology_.nodes()) {
    if (node->running()) {
      stuck_.push_back(node.get());
    }
  }
  for (const auto& node : topology_.nodes()) {
    node->write_off();
  }
  for (QueueNode* node : topology_.workers()) {
    interrupt(*node, std::ranges::count(stuck_, node) > 0);  // running() no longer tells.
  }
}

}  // namespace seda::detail
