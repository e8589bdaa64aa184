#pragma once

#include <memory>

#include "seda/scheduler/queue/tally.hpp"

namespace seda::scheduler {

// Travels beside an event, for a sender that wants to hear what becomes of it. It is destroyed once
// nothing bears it any more. Thread-safe.
class EventContextBase {
 public:
  EventContextBase() = default;
  EventContextBase(const EventContextBase&) = delete;
  EventContextBase& operator=(const EventContextBase&) = delete;
  virtual ~EventContextBase() = default;

  // An event that bore it was dropped or abandoned by a queue.
  virtual void lose(Outcome outcome) noexcept = 0;

  // Leaves every event that bears it to the next run. False if those would not come again, or if
  // work has been done on any. It may be called under a queue's lock.
  virtual bool defer() noexcept { return false; }
};

using EventContextPtr = std::shared_ptr<EventContextBase>;

}  // namespace seda::scheduler
