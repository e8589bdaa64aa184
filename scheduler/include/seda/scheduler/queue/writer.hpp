#pragma once

#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

#include "seda/scheduler/os/fence.hpp"
#include "seda/scheduler/queue/outbox.hpp"

namespace seda::scheduler {

// Lets an outbox's owner put events into the outbox. A writer keeps its own copy of the position,
// which the compiler can hold in registers, so only an outbox's newest writer may be used.
//
// `Payload::sized` says whether events have a size. If so, `Payload::data(event)` gives the address
// of an event's data.
template <class T, class Payload>
class Writer {
 public:
  Writer() = default;
  explicit Writer(Outbox& outbox)
      : outbox_{&outbox}, count_{outbox.filled_.load(std::memory_order_relaxed)} {
    locate();
  }

  explicit operator bool() const { return outbox_ != nullptr; }

  // May wait for room.
  template <class U>
  void put(U&& event, std::int64_t bytes) {
    Outbox& outbox = *outbox_;
    if (count_ == outbox.chunk_end_) [[unlikely]] {
      outbox.renew_chunk();
      locate();
    }
    ::new (static_cast<void*>(slot_)) T(std::forward<U>(event));
    commit(bytes);
  }

  template <class U>
  void put(U&& event, std::int64_t bytes, const EventContextPtr& event_context) {
    EventContextPtr& place = outbox_->next_event_context();
    locate();
    ::new (static_cast<void*>(slot_)) T(std::forward<U>(event));
    place = event_context;
    commit(bytes);
  }

 private:
  [[gnu::always_inline]] void commit([[maybe_unused]] std::int64_t bytes) {
    Outbox& outbox = *outbox_;
    ++slot_;
    ++count_;
    if constexpr (Payload::sized) {
      outbox.bytes_ += bytes;
      outbox.extents_[count_ - outbox.chunk_begin_] = {outbox.bytes_, Payload::data(slot_[-1])};
    }
    outbox.filled_.store(count_, std::memory_order_release);
    // Pairs with the heavy fence in Intake::end_gathering: either a worker on its way to sleep sees
    // this event, or this thread sees the lowered limit and publishes it.
    light_fence();
    if (count_ >= outbox.limit_.load(std::memory_order_relaxed) ||
        (Payload::sized && outbox.bytes_ >= outbox.byte_limit_)) [[unlikely]] {
      outbox.publish();
    }
  }

  void locate() { slot_ = static_cast<T*>(outbox_->slots_) + (count_ - outbox_->chunk_begin_); }

  Outbox* outbox_ = nullptr;
  std::int64_t count_ = 0;
  T* slot_ = nullptr;
};

}  // namespace seda::scheduler
