#include "cutoff.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

namespace seda::detail {

Duration Cutoff::Span::patience() const {
  return std::min<Duration>(length / 8, std::chrono::milliseconds{100});
}

// Each `failed` output on the way to a stage shrinks its span to the last quarter. There is no span
// before that time has begun, or for the last readers of `failed`, which work until the deadline.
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
    if (readers_have_ended(*node)) {
      node->give_up_order();
    } else if (span && now - cut_off_at_[node] >= wait_before_overtaking(*node, *span)) {
      node->overtake_slow_events();
    }
    node->sweep(scheduler::Outcome::abandoned);
  }
  topology_.free_stalled_events(now);
  for (const auto& node : topology_.nodes()) {
    const std::optional<Span> span = span_of(*node, total, left);
    if (span && span->used >= span->length / 8 * 5 && node->swept_clean()) {
      node->finish();
    }
  }
}

bool Cutoff::must_cut_off(QueueNode& node, const Span& span) const {
  constexpr Duration longest_open = std::chrono::seconds{2};
  const bool works_in_vain = !topology_.readers(node).empty() && readers_have_ended(node);
  // An event that is older than `span.used` came while there was still time to drain.
  return !topology_.reads_results(node) || works_in_vain ||
         span.used >= std::min(span.length / 2, longest_open) ||
         node.has_event_older_than(std::max(span.patience(), span.used));
}

// Once results have overtaken, the stage cannot end before its readers have. A reader that also
// reads `failed` ends late, so the slow events then get longer to return in order.
Duration Cutoff::wait_before_overtaking(const Node& node, const Span& span) const {
  const bool a_reader_ends_late = std::ranges::any_of(topology_.readers(node), [&](Node* reader) {
    return topology_.failure_depth(*reader) > topology_.failure_depth(node);
  });
  return a_reader_ends_late ? span.length / 8 : span.patience();
}

// Whether no handler will get what the stage emits from now on.
bool Cutoff::readers_have_ended(const Node& node) const {
  return std::ranges::all_of(topology_.readers(node), [this](const Node* reader) {
    return cut_off_at_.contains(reader) || reader->finished();
  });
}

void Cutoff::freeze(QueueNode& node) const {
  if (topology_.has_resumable_source()) {
    node.queue()->begin_deferring();
  }
  node.queue()->freeze();
}

void Cutoff::interrupt(QueueNode& node, bool at_work) {
  if (at_work || node.report().workers_stuck > 0) {
    blocking_tasks_.run([&node] { node.interrupt(); });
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
      // running() is unreliable after write_off().
      interrupt(*node, std::ranges::contains(stuck_, node));
    }
  }
  let_sources_return();
}

void Cutoff::let_sources_return() {
  constexpr Duration patience = std::chrono::milliseconds{200};
  for (const auto& node : topology_.nodes()) {
    if (topology_.inputs(*node).empty() && node->running()) {
      blocking_tasks_.run([&source = *node] { source.declare_time_up(); });
    }
  }
  const TimePoint end = after(patience);
  for (const auto& source : topology_.nodes() | std::views::filter(&Node::is_resumable)) {
    while (source->running() && Clock::now() < end) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    if (!source->running()) {
      std::erase(stuck_, source.get());
    }
  }
}

}  // namespace seda::detail
