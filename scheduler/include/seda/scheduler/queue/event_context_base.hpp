#pragma once

#include <memory>

#include "seda/scheduler/queue/tally.hpp"

namespace seda::scheduler {

// Travels with an event, for a sender that wants to know what becomes of the event. A context is
// destroyed once no event carries it any more. Thread-safe.
class EventContextBase {
 public:
  EventContextBase() = default;
  EventContextBase(const EventContextBase&) = delete;
  EventContextBase& operator=(const EventContextBase&) = delete;
  virtual ~EventContextBase() = default;

  // Called when a queue destroys an event that carries this context, without handling the event.
  virtual void lose(Outcome outcome) noexcept = 0;

  // Leaves all events that carry this context for the source to send again. False if the source
  // would not send them again, or if work has been done on any. May be called under a queue's lock.
  virtual bool defer() noexcept { return false; }
};

using EventContextPtr = std::shared_ptr<EventContextBase>;

}  // namespace seda::scheduler
