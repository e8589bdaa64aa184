#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "seda/scheduler/amount.hpp"
#include "seda/scheduler/clock.hpp"

namespace seda::scheduler {

// All that compiled code needs to know about a type of event in order to store it.
struct EventLayout {
  std::size_t size = 1;
  std::size_t alignment = 1;
  void (*destroy)(void* first, std::int64_t count) = nullptr;
  bool sized = false;  // Whether the events count against a queue's limit in bytes.

  template <class T>
  static constexpr EventLayout of(bool sized) {
    return {sizeof(T), alignof(T),
            [](void* first, std::int64_t count) { std::destroy_n(static_cast<T*>(first), count); },
            sized};
  }
};

// What a chunk keeps about each event of a type that has a size.
struct Extent {
  std::int64_t end;  // The bytes of all the events up to and including this one.
  const void* data;  // Where they were when the event was put, or null. Only ever prefetched.
};

// Raw storage for events. A sender constructs them in place, one after another, and a worker
// handles them where they lie: queues pass on only references to ranges of a chunk.
class Chunk {
 public:
  Chunk(const EventLayout& layout, std::int64_t capacity);
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk();

  [[nodiscard]] const EventLayout& layout() const { return layout_; }

  [[nodiscard]] void* slot(std::int64_t index) const {
    return slots_ + (static_cast<std::size_t>(index) * layout_.size);
  }

  // Entry `i + 1` is that of event `i`, and entry 0 has the count before the first. Null if the
  // events have no size. An entry never changes, so it can be read after its event has moved on.
  [[nodiscard]] Extent* extents() const { return extents_; }

 private:
  EventLayout layout_;
  std::byte* slots_;
  Extent* extents_ = nullptr;
};

// Owns consecutive events in a chunk, and destroys those that it still owns at its end.
// Not thread-safe, but runs that share a chunk may be used by different threads.
class Run {
 public:
  Run() = default;
  Run(std::shared_ptr<Chunk> chunk, std::int64_t begin, std::int64_t end);
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  ~Run();

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::int64_t size() const { return end_ - begin_; }
  [[nodiscard]] Amount amount() const { return amount_of_first(size()); }
  [[nodiscard]] void* event(std::int64_t index) const { return chunk_->slot(begin_ + index); }

  // The entry before that of the first event, or null. See Chunk::extents.
  [[nodiscard]] const Extent* extents() const {
    return chunk_->extents() != nullptr ? chunk_->extents() + begin_ : nullptr;
  }

  [[nodiscard]] std::shared_ptr<const Chunk> chunk() const { return chunk_; }

  // How many events, from the front, fit into `room`.
  [[nodiscard]] std::int64_t count_fitting(Amount room) const;

  // Splits off the first `count` events. This run keeps the chunk alive even if none is left.
  Run take_front(std::int64_t count);

  // Leaves the first `count` events for the caller to destroy.
  Amount disown_front(std::int64_t count);

  // Takes over the events of `next` if they follow directly on these.
  bool absorb(Run& next);

  // When the queue accepted the first event.
  [[nodiscard]] TimePoint accepted() const { return accepted_; }
  void set_accepted(TimePoint time) { accepted_ = time; }

  // The place of the first event in the order in which the queue hands events out.
  [[nodiscard]] std::int64_t sequence() const { return sequence_; }
  void set_sequence(std::int64_t sequence) { sequence_ = sequence; }

  // How often a handler has begun its event. Only a run of one event has been tried before.
  [[nodiscard]] unsigned attempts() const { return attempts_; }
  void set_attempts(unsigned attempts) { attempts_ = attempts; }

 private:
  [[nodiscard]] Amount amount_of_first(std::int64_t count) const;
  void destroy_events();

  std::shared_ptr<Chunk> chunk_;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  TimePoint accepted_;
  std::int64_t sequence_ = 0;
  unsigned attempts_ = 0;
};

Amount total(const std::vector<Run>& runs);

}  // namespace seda::scheduler
