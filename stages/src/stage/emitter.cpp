#include "seda/stages/detail/emitter.hpp"

#include <algorithm>
#include <stdexcept>

namespace seda::detail {

using scheduler::Outbox;

Port::Port(Output& output, scheduler::Stopwatch& blocked) : output_{&output} {
  for (scheduler::Edge& edge : output.edges) {
    if (last_ != nullptr) {
      others_.push_back(last_);
    }
    last_ = owned_.emplace_back(std::make_unique<Outbox>(edge, blocked)).get();
  }
}

bool Port::leads_to(ServiceId service) const {
  return std::ranges::count(output_->leads_to, service) > 0;
}

bool Port::is_reply_to(const EventContext& event_context) const {
  return !output_->answers.empty() &&
         std::ranges::count(output_->answers, event_context.service()) > 0;
}

const scheduler::EventContextPtr& inherited(const scheduler::EventContextPtr& event_context) {
  static constinit const scheduler::EventContextPtr none;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a copy costs an atomic increment.
  return event_context && !EventContext::of(event_context)->is_inherited() ? none : event_context;
}

Emitter::Emitter(std::deque<Output>& outputs, scheduler::Stopwatch& blocked) {
  ports_.reserve(outputs.size());
  for (Output& output : outputs) {
    for (const auto& outbox : ports_.emplace_back(output, blocked).outboxes()) {
      outboxes_.push_back(outbox.get());
    }
  }
}

Port& Emitter::port(std::size_t index) {
  if (index >= ports_.size() - 1) {
    throw std::out_of_range{"there is no output number " + std::to_string(index)};
  }
  return ports_[index];
}

Port& Emitter::port(std::string_view name) {
  const auto last = ports_.end() - 1;
  const auto found = std::ranges::find(ports_.begin(), last, name, &Port::name);
  if (found == last) {
    throw std::out_of_range{"there is no output named '" + std::string{name} + "'"};
  }
  return *found;
}

bool Emitter::leads_to(ServiceId service) const {
  return std::ranges::any_of(ports_, [&](const Port& port) { return port.leads_to(service); });
}

bool Emitter::empty() const { return std::ranges::all_of(outboxes_, &Outbox::empty); }

void Emitter::flush() { std::ranges::for_each(outboxes_, &Outbox::flush); }

void Emitter::hold() { std::ranges::for_each(outboxes_, &Outbox::hold); }

void Emitter::interrupt() { std::ranges::for_each(outboxes_, &Outbox::interrupt); }

void Emitter::release() { std::ranges::for_each(outboxes_, &Outbox::release); }

void Emitter::set_pace(scheduler::Pace pace) {
  for (Outbox* outbox : outboxes_) {
    outbox->set_pace(pace);
  }
}

Emitter::TakenEvents Emitter::take_events() {
  TakenEvents events(outboxes_.size());
  std::ranges::transform(outboxes_, events.begin(), &Outbox::take_events);
  return events;
}

void Emitter::add_events(TakenEvents events) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    outboxes_[i]->add_events(std::move(events[i]));
  }
}

}  // namespace seda::detail
