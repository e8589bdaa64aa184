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

// What the stages tell, and ask of, the event context of an event. Every event context in a graph
// is one of these. Thread-safe.
class EventContext : public scheduler::EventContextBase {
 public:
  static EventContext* of(const scheduler::EventContextPtr& event_context) {
    return static_cast<EventContext*>(event_context.get());
  }

  // Whether what a handler makes from the event bears it too.
  [[nodiscard]] virtual bool is_inherited() const { return true; }

  // Whether its sender will take its end to mean that it is safely stored.
  [[nodiscard]] virtual bool awaits_storage() const { return false; }

  // Whether its source will send the event again in the next run, unless it is acknowledged.
  [[nodiscard]] virtual bool comes_again() const { return false; }
  virtual void set_comes_again() {}

  // Notes that a stage begins work that must not be repeated, which rules out defer(). False if it
  // is too late, because the event has been deferred.
  virtual bool begin_work() noexcept { return true; }

  // Why the event is no longer wanted, if it is not. The token fires at that moment.
  [[nodiscard]] virtual std::optional<Cause> lapse() const { return std::nullopt; }
  [[nodiscard]] virtual std::stop_token token() const { return {}; }

  // An event has failed, or was abandoned, in the stage that has `emitter`. True if someone hears.
  virtual bool fail(const Fault& /*fault*/, const Emitter& /*emitter*/) noexcept { return false; }

  // The service whose reply it waits for, if any. reply() moves from `value`.
  [[nodiscard]] virtual ServiceId service() const { return no_service; }
  virtual void reply(void* /*value*/) noexcept {}

  void lose(scheduler::Outcome /*outcome*/) noexcept override {}
};

}  // namespace seda::detail
