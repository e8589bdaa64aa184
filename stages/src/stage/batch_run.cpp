#include "seda/stages/detail/batch_run.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace seda::detail {
namespace {

using scheduler::EventContextPtr;
using scheduler::Slot;

bool awaits_storage(const EventContextPtr& event_context) {
  return event_context && EventContext::of(event_context)->awaits_storage();
}

// The context of an event that is made from a whole batch. It passes each outcome on to the
// contexts of the batch's events.
class BatchContext final : public EventContext {
 public:
  // `whole` says that every event of the batch has its context in the list.
  BatchContext(std::vector<EventContextPtr> event_contexts, bool whole)
      : event_contexts_{std::move(event_contexts)}, whole_{whole} {}

  [[nodiscard]] bool is_redeliverable() const override {
    return whole_ && std::ranges::all_of(event_contexts_, [](const EventContextPtr& event_context) {
             return of(event_context)->is_redeliverable();
           });
  }

  [[nodiscard]] bool awaits_storage() const override {
    return std::ranges::any_of(event_contexts_, detail::awaits_storage);
  }

  bool fail(const Fault& fault, const Emitter& emitter) noexcept override {
    return std::ranges::count_if(event_contexts_, [&](const EventContextPtr& event_context) {
             return of(event_context)->fail(fault, emitter);
           }) == std::ssize(event_contexts_);
  }

  void lose(scheduler::Outcome outcome) noexcept override {
    for (const EventContextPtr& event_context : event_contexts_) {
      event_context->lose(outcome);
    }
  }

 private:
  const std::vector<EventContextPtr> event_contexts_;
  const bool whole_;
};

EventContext* context_of(const Slot& slot) {
  return slot.event_context != nullptr ? EventContext::of(*slot.event_context) : nullptr;
}

// What the handler gets to see: the events that are still wanted, or copies of them.
class BatchView {
 public:
  BatchView(std::span<const Slot> claimed, FailureSink& failure_sink, const EventType* copier)
      : slots_{claimed} {
    if (copier == nullptr && std::ranges::none_of(claimed, context_of)) {
      return;
    }
    for (std::size_t position = 0; position < claimed.size(); ++position) {
      EventContext* const event_context = context_of(claimed[position]);
      if (auto error =
              event_context != nullptr ? failure_sink.screen(*event_context) : std::nullopt) {
        left_out_.emplace(position, std::move(*error));
      } else {
        chosen_.push_back(claimed[position]);
      }
    }
    slots_ = chosen_;
    copier_ = copier;
  }

  // Throws what a copy throws.
  std::span<const Slot> prepare() {
    for (auto slot = chosen_.begin(); copier_ != nullptr && slot != chosen_.end(); ++slot) {
      slot->event = copies_.emplace_back(copier_->copy_or_throw(slot->event)).event(0);
    }
    return slots_;
  }

  [[nodiscard]] EventContextPtr batch_context() const {
    std::vector<EventContextPtr> event_contexts;
    for (const Slot& slot : chosen_) {
      if (const EventContext* event_context = context_of(slot);
          event_context != nullptr && event_context->is_inherited()) {
        event_contexts.push_back(*slot.event_context);
      }
    }
    const bool whole = event_contexts.size() == chosen_.size();
    return event_contexts.empty()
               ? nullptr
               : std::make_shared<BatchContext>(std::move(event_contexts), whole);
  }

  // Null unless the claim's event at `position` is left out.
  [[nodiscard]] const HandlerError* why_left_out(std::size_t position) const {
    return left_out_.empty() || !left_out_.contains(position) ? nullptr : &left_out_.at(position);
  }

 private:
  std::span<const Slot> slots_;
  const EventType* copier_ = nullptr;
  std::map<std::size_t, HandlerError> left_out_;
  std::vector<Slot> chosen_;
  std::vector<scheduler::Run> copies_;
};

void end_events(WorkerContext& context, const EventType& type, const BatchView& view,
                BatchState& batch, const HandlerError& common) {
  scheduler::Claim& claim = context.claim();
  std::size_t index = 0;
  for (bool more = true; more;) {
    const auto position = static_cast<std::size_t>(claim.current());
    const Slot& slot = claim.batch()[position];
    const Emitter::ContextScope scope{context.emitter(), slot.take_event_context()};
    if (const HandlerError* error = view.why_left_out(position)) {
      context.fail(slot.event, *error);
    } else {
      const auto own = batch.reasons.find(index);
      if (common.timed_out ||
          (common.error && index >= batch.committed && own == batch.reasons.end())) {
        context.fail(slot.event, common);
      } else if (own != batch.reasons.end()) {
        context.fail(slot.event, HandlerError{.reason = std::move(own->second), .alone = true});
      }
      ++index;
    }
    type.layout.destroy(slot.event, 1);
    // Within the scope, so that the event is counted before its context is released.
    more = claim.begin_next();
  }
}

}  // namespace

bool run_batch(WorkerContext& context, const EventType& type, bool guarded,
               const std::function<void(BatchState&)>& call) {
  const std::span<const Slot> claimed = context.claim().batch();
  BatchView view{claimed, context.failure_sink(),
                 guarded && type.copy_to != nullptr ? &type : nullptr};
  const Emitter::ContextScope scope{context.emitter(), view.batch_context()};
  BatchState batch{.slots = {},
                   .context = &context,
                   .awaits_storage = awaits_storage(context.emitter().event_context())};
  HandlerError common;
  try {
    batch.slots = view.prepare();
    if (guarded) {
      context.attempt().begin_run();
      context.attempt().enter(0);
    }
    if (!batch.slots.empty()) {
      call(batch);
    }
  } catch (...) {
    common.error = std::current_exception();
  }
  const Attempt::End end = guarded ? context.attempt().conclude() : Attempt::End::in_time;
  if (end == Attempt::End::taken_over) {
    for (const Slot& slot : claimed) {
      type.layout.destroy(slot.event, 1);
    }
    return false;
  }
  common.timed_out = end == Attempt::End::late;
  end_events(context, type, view, batch, common);
  return true;
}

}  // namespace seda::detail
