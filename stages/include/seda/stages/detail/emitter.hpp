#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "seda/scheduler/queue/writer.hpp"
#include "seda/stages/detail/event_context.hpp"
#include "seda/stages/event_traits.hpp"

namespace seda::detail {

template <class T>
using WriterOf = scheduler::Writer<T, Payload<T>>;

// A stage's output: an edge to each of its readers.
struct Output {
  std::string name;
  std::deque<scheduler::Edge> edges;
  std::vector<ServiceId> answers;   // The services whose replies this output carries.
  std::vector<ServiceId> leads_to;  // The services whose replies it carries or is upstream of.
  std::atomic<std::uint64_t> replies{0};
};

// Sends one thread's events to every reader of one output.
class Port {
 public:
  Port(Output& output, scheduler::Stopwatch& blocked);

  // Every reader but the last gets a copy. Blueprint::check() has made sure that events with
  // several readers can be copied.
  template <class T, class U>
  void send(U&& event, std::int64_t bytes) {
    if constexpr (is_copyable<T>()) {
      for (scheduler::Outbox* outbox : others_) {
        WriterOf<T>{*outbox}.put(std::as_const(event), bytes);
      }
    }
    if (last_ != nullptr) {
      WriterOf<T>{*last_}.put(std::forward<U>(event), bytes);
    }
  }

  template <class T, class U>
  void send(U&& event) {
    const auto bytes = static_cast<std::int64_t>(bytes_of<T>(event));
    send<T>(std::forward<U>(event), bytes);
  }

  // As send(), for an event with a context, which may be null. If the event is the reply that the
  // context waits for, the request gets it too.
  template <class T>
  void send_traced(std::type_identity_t<T>&& event,
                   const scheduler::EventContextPtr& event_context) {
    const auto bytes = static_cast<std::int64_t>(bytes_of<T>(event));
    if (!event_context) {
      return send<T>(std::move(event), bytes);
    }
    const bool replies = is_reply_to(*EventContext::of(event_context));
    if constexpr (is_copyable<T>()) {
      for (scheduler::Outbox* outbox : others_) {
        WriterOf<T>{*outbox}.put(std::as_const(event), bytes, event_context);
      }
      if (replies && last_ != nullptr) {
        WriterOf<T>{*last_}.put(std::as_const(event), bytes, event_context);
      }
    }
    if (replies) {
      ++output_->replies;
      EventContext::of(event_context)->reply(&event);
    } else if (last_ != nullptr) {
      WriterOf<T>{*last_}.put(std::move(event), bytes, event_context);
    }
  }

  // The outbox, if the output has exactly one reader.
  [[nodiscard]] scheduler::Outbox* only() const { return others_.empty() ? last_ : nullptr; }
  [[nodiscard]] bool has_readers() const { return last_ != nullptr; }
  [[nodiscard]] std::string_view name() const { return output_->name; }
  [[nodiscard]] bool leads_to(ServiceId service) const;
  [[nodiscard]] const auto& outboxes() const { return owned_; }

 private:
  [[nodiscard]] bool is_reply_to(const EventContext& event_context) const;

  scheduler::Outbox* last_ = nullptr;
  std::vector<scheduler::Outbox*> others_;
  std::vector<std::unique_ptr<scheduler::Outbox>> owned_;
  Output* output_;
};

// Sends one thread's events to the outputs of a stage, the last of which is `failed`. The functions
// that act on every outbox follow the rules of scheduler::Outbox.
class Emitter {
 public:
  // Events taken out of an emitter, by outbox.
  using TakenEvents = std::vector<std::vector<scheduler::Run>>;

  // Sets the context of the event that is being handled, for the length of a scope.
  class ContextScope {
   public:
    ContextScope(Emitter& emitter, scheduler::EventContextPtr event_context) : emitter_{emitter} {
      emitter_.event_context_ = std::move(event_context);
    }
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope() { emitter_.event_context_ = nullptr; }

   private:
    Emitter& emitter_;
  };

  Emitter(std::deque<Output>& outputs, scheduler::Stopwatch& blocked);

  // Each throws std::out_of_range if there is no such output. Neither finds `failed`.
  Port& port(std::size_t index);
  Port& port(std::string_view name);
  Port& failed() { return ports_.back(); }
  [[nodiscard]] const Port& failed() const { return ports_.back(); }
  [[nodiscard]] bool leads_to(ServiceId service) const;

  [[nodiscard]] const scheduler::EventContextPtr& event_context() const { return event_context_; }

  [[nodiscard]] const std::vector<scheduler::Outbox*>& outboxes() const { return outboxes_; }

  [[nodiscard]] bool empty() const;  // Thread-safe.
  void flush();
  void set_pace(scheduler::Pace pace);
  void hold();
  void interrupt();
  void release();
  TakenEvents take_events();
  void add_events(TakenEvents events);

 private:
  std::vector<Port> ports_;
  std::vector<scheduler::Outbox*> outboxes_;
  scheduler::EventContextPtr event_context_;
};

// The context that an event passes on to the events made from it: its own, or null.
const scheduler::EventContextPtr& inherited(const scheduler::EventContextPtr& event_context);

}  // namespace seda::detail
