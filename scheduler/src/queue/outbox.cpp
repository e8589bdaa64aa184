#include "seda/scheduler/queue/outbox.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "seda/scheduler/queue/queue.hpp"

namespace seda::scheduler {
namespace {

constexpr std::size_t largest_chunk_bytes = std::size_t{32} << 10;
constexpr std::int64_t smallest_chunk = 16;

// The next chunk is twice as large only if fewer runs than this filled the last one, so that slow
// senders keep small chunks.
constexpr std::int64_t runs_per_chunk = 8;

}  // namespace

Outbox::Outbox(Edge& edge, Stopwatch& blocked)
    : edge_{edge}, intake_{edge.queue->intake()}, blocked_{blocked} {
  intake_.attach(*this);
}

Outbox::~Outbox() {
  intake_.detach(*this);
  set_pace(Pace::prompt);
}

void Outbox::publish() {
  ++publishes_;
  intake_.publish(*this, true);
}

void Outbox::flush() {
  if (const std::int64_t filled = filled_.load(std::memory_order_relaxed); filled != flushed_) {
    ++publishes_;
    intake_.publish(*this, false);
    flushed_ = filled;
  }
}

void Outbox::set_pace(Pace pace) {
  if ((pace == Pace::prompt) != (pace_ == Pace::prompt)) {
    intake_.non_prompt_ += pace == Pace::prompt ? -1 : 1;
  }
  pace_ = pace;
  allow(pace == Pace::prompt ? Amount{} : intake_.run_limit());
}

// Lets this much more gather before the owner publishes.
void Outbox::allow(Amount gather) {
  limit_.store(filled_.load(std::memory_order_relaxed) + gather.events, std::memory_order_relaxed);
  byte_limit_ = bytes_ + gather.bytes;
}

void Outbox::renew_chunk() {
  const EventLayout& layout = edge_.queue->layout();
  const std::int64_t filled = filled_.load(std::memory_order_relaxed);
  const std::int64_t last = filled - chunk_begin_;
  const std::int64_t wanted =
      std::max(smallest_chunk, publishes_ < runs_per_chunk ? 2 * last : last);
  const auto largest = static_cast<std::int64_t>(largest_chunk_bytes / layout.size);
  const std::int64_t capacity = std::max<std::int64_t>(1, std::min(wanted, largest));
  auto chunk = std::make_shared<Chunk>(layout, capacity, std::exchange(traced_, false));

  const std::scoped_lock lock{intake_.mutex_};
  Intake::seal(*this);
  chunk_.swap(chunk);
  slots_ = chunk_->slot(0);
  extents_ = chunk_->extents();
  if (extents_ != nullptr) {
    extents_[0] = {bytes_, nullptr};
  }
  chunk_begin_ = filled;
  chunk_end_ = filled + capacity;
  publishes_ = 0;
}

// Makes room for one more event, in a chunk that has event contexts.
EventContextPtr& Outbox::next_event_context() {
  const std::int64_t filled = filled_.load(std::memory_order_relaxed);
  traced_ = true;
  if (filled == chunk_end_ || chunk_->event_contexts() == nullptr) {
    renew_chunk();
  }
  return chunk_->event_contexts()[filled - chunk_begin_];
}

void Outbox::interrupt() {
  const std::scoped_lock lock{intake_.mutex_};  // Keeps the change out of a publish.
  held_ = true;
}

void Outbox::release() {
  if (held_.exchange(false)) {
    released_.notify();
    intake_.collect(*this);
  }
}

std::vector<Run> Outbox::take_events() {
  const std::int64_t filled = filled_.load(std::memory_order_relaxed);
  if (std::exchange(flushed_, filled) == filled) {
    return {};
  }
  const std::scoped_lock lock{intake_.mutex_};
  Intake::seal(*this);
  return std::exchange(pending_, {});
}

void Outbox::add_events(std::vector<Run> runs) {
  if (!runs.empty()) {
    const std::scoped_lock lock{intake_.mutex_};
    Intake::seal(*this);
    std::ranges::move(runs, std::back_inserter(pending_));
    flushed_ = -1;
  }
}

bool Outbox::empty() const {
  const std::scoped_lock lock{intake_.mutex_};
  return pending_.empty() && sealed_ == filled_.load(std::memory_order_relaxed);
}

}  // namespace seda::scheduler
