#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "seda/scheduler/os/fence.hpp"
#include "seda/scheduler/queue/amount.hpp"
#include "seda/scheduler/queue/event_context_base.hpp"
#include "seda/scheduler/time/clock.hpp"

namespace seda::scheduler {

// What code that is not a template needs to know about a type of event in order to store it.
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

// The size and the address of one event's data. A chunk keeps these only if events have a size.
struct Extent {
  std::int64_t end;  // The bytes of all the events up to and including this one.
  const void* data;  // Where the data was when the event was put, or null. Only for prefetching.
};

// The address of one event, and what the queue knows about the event.
struct Slot {
  void* event = nullptr;
  const Extent* before = nullptr;            // The previous event's. See Chunk::extents.
  EventContextPtr* event_context = nullptr;  // Null unless the chunk is traced.
  std::int64_t sequence = 0;
  unsigned attempts = 0;

  // Null if the event has no context, or if the context has been taken already.
  [[nodiscard]] EventContextPtr take_event_context() const {
    return event_context != nullptr ? std::move(*event_context) : nullptr;
  }

  // The slot of the event `count` places later in the same run.
  [[nodiscard]] Slot later(std::int64_t count, std::size_t event_size) const {
    return {static_cast<std::byte*>(event) + (static_cast<std::size_t>(count) * event_size),
            before != nullptr ? before + count : nullptr,
            event_context != nullptr ? event_context + count : nullptr, sequence + count, attempts};
  }
};

// Prefetches the data of the event whose extent follows `before`. The data may still be in the
// cache of the core that made it.
[[gnu::always_inline]] inline void prefetch(const Extent* before) {
  constexpr std::int64_t cache_line = 64;
  const auto* data = static_cast<const char*>(before[1].data);
  const std::int64_t bytes =
      data != nullptr ? std::min(before[1].end - before->end, 6 * cache_line) : 0;
  for (std::int64_t offset = 0; offset < bytes; offset += cache_line) {
    __builtin_prefetch(data + offset);
    light_fence();  // Without this, g++ sees no effect in the loop and removes it.
  }
}

// Raw storage for events. A sender constructs events in place, one after another, and a worker
// handles them at the same address. Queues pass on only references to ranges of a chunk.
class Chunk {
 public:
  struct Release {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }

    std::size_t bytes;
    std::align_val_t alignment;
  };
  using Memory = std::unique_ptr<std::byte, Release>;

  // While a thread has a Recycler, each chunk that the thread makes reuses the memory of the last
  // one that it destroyed. A worker then writes its output where it has just read its input, which
  // is still in its cache.
  class Recycler {
   public:
    Recycler();
    Recycler(const Recycler&) = delete;
    Recycler& operator=(const Recycler&) = delete;
    ~Recycler();

   private:
    Memory spare_;
  };

  Chunk(const EventLayout& layout, std::int64_t capacity, bool traced);
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk();

  [[nodiscard]] const EventLayout& layout() const { return layout_; }

  [[nodiscard]] void* slot(std::int64_t index) const {
    return slots_.get() + (static_cast<std::size_t>(index) * layout_.size);
  }

  // Entry `i + 1` belongs to event `i`, and entry 0 holds the byte count before the first event.
  // Null if the events have no size. An entry never changes, so it can be read after its event has
  // moved on.
  [[nodiscard]] Extent* extents() const { return extents_; }

  // One context for each slot, or null unless the chunk was made `traced`. Whoever owns an event
  // owns its context.
  [[nodiscard]] EventContextPtr* event_contexts() {
    return event_contexts_.empty() ? nullptr : event_contexts_.data();
  }

 private:
  EventLayout layout_;
  Memory slots_;
  Extent* extents_ = nullptr;
  std::vector<EventContextPtr> event_contexts_;
};

// Owns consecutive events in a chunk. The destructor destroys the events that the run still owns.
// Not thread-safe, but runs that share a chunk may be used by different threads.
class Run {
 public:
  // A run is not made longer once it has reached either of these amounts.
  static constexpr Amount large_enough{2048, std::int64_t{1} << 20};

  Run() = default;
  Run(std::shared_ptr<Chunk> chunk, std::int64_t begin, std::int64_t end);
  Run(Run&& other) noexcept;
  Run& operator=(Run&& other) noexcept;
  ~Run();

  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::int64_t size() const { return end_ - begin_; }
  [[nodiscard]] Amount amount() const { return amount_of_first(size()); }
  [[nodiscard]] void* event(std::int64_t index) const { return chunk_->slot(begin_ + index); }

  [[nodiscard]] const EventLayout& layout() const { return chunk_->layout(); }

  [[nodiscard]] Slot slot(std::int64_t index) const {
    return Slot{chunk_->slot(0), chunk_->extents(), chunk_->event_contexts(), sequence_ - begin_,
                attempts_}
        .later(begin_ + index, layout().size);
  }

  [[nodiscard]] std::shared_ptr<const Chunk> chunk() const { return chunk_; }

  // How many events, from the front, fit into `room`.
  [[nodiscard]] std::int64_t count_fitting(Amount room) const;

  // Splits off the first `count` events. This run keeps the chunk alive even if none is left.
  Run take_front(std::int64_t count);

  // Gives up ownership of the first `count` events, which the caller must destroy.
  Amount disown_front(std::int64_t count);

  // Takes over the events of `next` if they directly follow this run's events in the same chunk.
  bool absorb(Run& next);

  // When the queue accepted the first event.
  [[nodiscard]] TimePoint accepted() const { return accepted_; }
  void set_accepted(TimePoint time) { accepted_ = time; }

  // The place of the first event in the order in which the queue hands events out.
  [[nodiscard]] std::int64_t sequence() const { return sequence_; }
  void set_sequence(std::int64_t sequence) { sequence_ = sequence; }

  // How often a handler has already tried the event. Above zero only in a run of one event.
  [[nodiscard]] unsigned attempts() const { return attempts_; }
  void set_attempts(unsigned attempts) { attempts_ = attempts; }

  // Defers each event that can be deferred, and returns how many. See EventContextBase::defer.
  [[nodiscard]] std::int64_t defer() const;

  // Like defer(), but stops after `most` events or at the first that cannot be deferred.
  [[nodiscard]] std::int64_t defer_front(std::int64_t most) const;

  // Sets the outcome that the event contexts are told if this run destroys its events.
  void set_outcome(Outcome fate) { outcome_ = fate; }

 private:
  [[nodiscard]] const Extent* extents() const {
    return chunk_->extents() != nullptr ? chunk_->extents() + begin_ : nullptr;
  }
  // Empty unless the chunk is traced.
  [[nodiscard]] std::span<const EventContextPtr> event_contexts() const;
  [[nodiscard]] Amount amount_of_first(std::int64_t count) const;
  void destroy_events();

  std::shared_ptr<Chunk> chunk_;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  TimePoint accepted_;
  std::int64_t sequence_ = 0;
  unsigned attempts_ = 0;
  Outcome outcome_ = Outcome::abandoned;
};

Amount total(const std::vector<Run>& runs);

}  // namespace seda::scheduler
