#pragma once

#include <optional>
#include <stop_token>

#include "seda/scheduler/queue/event_context_base.hpp"
#include "seda/stages/failure.hpp"

namespace seda::detail {

class Emitter;

// Tells the services of a graph apart.
using ServiceId = unsigned;
inline constexpr ServiceId no_service = 0;

// Travels with an event for a request, a receipt or a timer, and hears from the stages what becomes
// of the event. Every EventContextBase in a graph is an EventContext. Thread-safe.
class EventContext : public scheduler::EventContextBase {
 public:
  static EventContext* of(const scheduler::EventContextPtr& event_context) {
    return static_cast<EventContext*>(event_context.get());
  }

  // Whether the events that a handler makes from this event carry the context too.
  [[nodiscard]] virtual bool is_inherited() const { return true; }

  // Whether the sender takes the end of the event to mean that it is safely stored.
  [[nodiscard]] virtual bool awaits_storage() const { return false; }

  // Whether the source sends the event again in the next run, unless it is acknowledged.
  [[nodiscard]] virtual bool is_redeliverable() const { return false; }
  virtual void set_redeliverable() {}

  // Notes that a stage begins work that must not be repeated, which rules out defer(). False if it
  // is too late, because the event has been deferred.
  virtual bool begin_work() noexcept { return true; }

  // An event lapses when it is cancelled or its deadline passes. Returns the cause, if the event
  // has lapsed. The token fires at that moment.
  [[nodiscard]] virtual std::optional<Cause> lapse() const { return std::nullopt; }
  [[nodiscard]] virtual std::stop_token token() const { return {}; }

  // An event has failed, or was abandoned, in the stage that owns `emitter`. True if the failure
  // reaches a sender, and so does not count as unhandled.
  virtual bool fail(const Fault& /*fault*/, const Emitter& /*emitter*/) noexcept { return false; }

  // The service whose reply the sender waits for, if any. reply() moves from `value`.
  [[nodiscard]] virtual ServiceId service() const { return no_service; }
  virtual void reply(void* /*value*/) noexcept {}

  void lose(scheduler::Outcome /*outcome*/) noexcept override {}
};

}  // namespace seda::detail
