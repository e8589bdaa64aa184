#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/queue/run.hpp"
#include "seda/scheduler/time/stopwatch.hpp"

namespace seda::scheduler {

class Intake;
class Queue;

// One edge into a queue. Every thread that sends along it has an outbox of its own.
struct Edge {
  std::shared_ptr<Queue> queue;
  std::atomic<std::uint64_t> sent{0};  // Leaves out the events that outboxes are still gathering.
};

// When the events in an outbox leave it.
enum class Pace : std::uint8_t {
  prompt,    // At once if the queue's workers are idle, or else when one runs out of work.
  by_run,    // At flush(), which the owner promises to call soon, or when a run is full.
  unhurried  // Whenever the queue has room for them. The owner never waits and nothing overflows.
};

// Where one sender gathers events for one queue. They are put in through a Writer.
//
// One thread at a time owns an outbox and calls these functions, except where noted. The queue can
// collect the events without the owner's help, so an owner that stalls holds up no event.
class alignas(64) Outbox {
 public:
  // Time spent waiting for the queue is added to `blocked`.
  Outbox(Edge& edge, Stopwatch& blocked);
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox();

  // Returns once every event has left, under the queue's `when_full` policy.
  void flush();

  // Call only while the outbox is empty.
  void set_pace(Pace pace);

  // Makes the queue accept every event, whatever its capacity. Call before the first event.
  void ignore_capacity() { ignores_capacity_ = true; }

  // Keeps events here until release(). Call only while the outbox is empty. An owner that fills a
  // whole run meanwhile waits for release().
  void hold() { held_.store(true, std::memory_order_release); }

  // Both are thread-safe. After interrupt(), no event enters the queue until release().
  void interrupt();
  void release();

  // Moves events between outboxes of the same queue.
  std::vector<Run> take_events();
  void add_events(std::vector<Run> runs);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] const std::shared_ptr<Queue>& queue() const { return edge_.queue; }

 private:
  friend class Intake;
  template <class T, class Payload>
  friend class Writer;

  void publish();
  void renew_chunk();
  EventContextPtr& next_event_context();
  void allow(Amount gather);

  // Events are counted from the start of the outbox, not from the start of the current chunk.
  std::atomic<std::int64_t> filled_{0};
  std::atomic<std::int64_t> limit_{0};  // The owner publishes when `filled_` reaches this.

  // Written only by the owner, who holds the intake's lock to change the chunk.
  void* slots_ = nullptr;
  Extent* extents_ = nullptr;
  std::int64_t chunk_begin_ = 0;
  std::int64_t chunk_end_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t byte_limit_ = 0;
  std::int64_t flushed_ = 0;    // `filled_` when the outbox was last known to be empty, or -1.
  std::int64_t publishes_ = 0;  // Since the current chunk was made.
  Pace pace_ = Pace::prompt;
  bool traced_ = false;  // An event has come with a context since the current chunk was made.
  bool ignores_capacity_ = false;
  std::shared_ptr<Chunk> chunk_;

  // Guarded by the intake's lock.
  std::int64_t sealed_ = 0;   // The events before this have been wrapped in runs.
  std::vector<Run> pending_;  // Sealed, but not yet accepted by the queue.
  Amount reserved_;           // Room that the queue keeps for this outbox.
  bool gathering_ = false;
  bool waiting_ = false;  // The owner is in the wait queue.

  std::atomic<bool> held_{false};
  Wakeup released_;

  Edge& edge_;
  Intake& intake_;
  Stopwatch& blocked_;
};

}  // namespace seda::scheduler
