#include "cutoff.hpp"

#include <algorithm>
#include <ranges>

namespace seda::detail {

Duration Cutoff::Span::patience() const {
  return std::min<Duration>(length / 8, std::chrono::milliseconds{100});
}

// Each `failed` output on the way to a stage puts its span into the last quarter of the one before.
// The last readers of `failed` have none, and work until the deadline.
std::optional<Cutoff::Span> Cutoff::span_of(const Node& node, Duration total, Duration left) const {
  const int depth = topology_.failure_depth(node);
  Duration length = total;
  for (int level = 0; level < depth; ++level) {
    length /= 4;
  }
  if (left > length || (depth > 0 && depth == topology_.deepest_failure())) {
    return std::nullopt;
  }
  return Span{length, length - left};
}

void Cutoff::advance(TimePoint now, Duration total, Duration left) {
  // Readers come first: events that are let out of order must not reach a handler.
  for (QueueNode* node : std::views::reverse(topology_.workers())) {
    const std::optional<Span> span = span_of(*node, total, left);
    if (span && !cut_off_at_.contains(node) && must_cut_off(*node, *span)) {
      freeze(*node);
      interrupt(*node, node->running());
      cut_off_at_[node] = now;
    }
    if (!cut_off_at_.contains(node)) {
      continue;
    }
    if (readers_are_cut_off(*node)) {
      node->give_up_order();
    } else if (span && now - cut_off_at_[node] >= span->patience()) {
      node->overtake_slow_events();
    }
    node->sweep(scheduler::Outcome::abandoned);
  }
  topology_.tend(now);
  for (const auto& node : topology_.nodes()) {
    const std::optional<Span> span = span_of(*node, total, left);
    if (span && span->used >= span->length / 8 * 5 && node->swept_clean()) {
      node->finish();
    }
  }
}

bool Cutoff::must_cut_off(QueueNode& node, const Span& span) const {
  constexpr Duration longest_open = std::chrono::seconds{2};
  const bool works_in_vain = !topology_.readers(node).empty() && readers_are_cut_off(node);
  // An event that is older than the span's used part came while there was still time to drain.
  return !topology_.reads_results(node) || works_in_vain ||
         span.used >= std::min(span.length / 2, longest_open) ||
         node.has_event_older_than(std::max(span.patience(), span.used));
}

bool Cutoff::readers_are_cut_off(const Node& node) const {
  return std::ranges::all_of(topology_.readers(node),
                             [this](const Node* reader) { return cut_off_at_.contains(reader); });
}

void Cutoff::freeze(QueueNode& node) const {
  if (topology_.has_resumable_source()) {
    node.queue()->begin_deferring();
  }
  node.queue()->freeze();
}

void Cutoff::interrupt(QueueNode& node, bool at_work) {
  if (at_work || node.report().workers_stuck > 0) {
    errands_.run([&node] { node.interrupt(); });
  } else {
    node.interrupt();  // No handler is there to have registered a callback.
  }
}

void Cutoff::write_off() {
  for (QueueNode* node : topology_.workers()) {
    freeze(*node);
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
    if (!cut_off_at_.contains(node)) {
      interrupt(*node, std::ranges::contains(stuck_, node));  // running() no longer tells.
    }
  }
}

}  // namespace seda::detail
