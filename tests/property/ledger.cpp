#include "ledger.hpp"

#include "dice.hpp"
#include "expect.hpp"

namespace property {

constexpr auto relaxed = std::memory_order_relaxed;

Ledger::Page& Ledger::own_page() {
  thread_local Page* page = nullptr;
  if (page == nullptr) {
    const std::scoped_lock lock{mutex_};
    page = &pages_.emplace_back();
  }
  return *page;
}

Event Ledger::make(Output output, std::uint64_t seed) {
  Dice dice{seed};
  const auto& entry = own_page().entries.emplace_back(std::make_shared<Entry>());
  entry->ledger = this;
  entry->output = output;
  entry->key = dice.below(key_count);
  entry->priority = dice.below(3);
  entry->bytes = dice.below(dice.one_in(30) ? 3000 : 60);
  entry->seed = dice.roll();
  entry->made = tick();
  return {entry};
}

Event Ledger::derive(Output output, const Entry& parent, std::size_t birth_order) {
  Event event = make(output, Dice{parent.seed + output.node, birth_order}.roll());
  event.entry->parent = &parent;
  event.entry->birth_order = birth_order;
  event.entry->key = parent.key;
  return event;
}

void Ledger::note_sent(Entry& entry) {
  entry.sent = tick();
  sent_[entry.output.node].fetch_add(entry.output.failed ? 0 : 1, relaxed);
}

Call& Ledger::begin_call(const Node& node, Entry* event) {
  Page& page = own_page();
  Call& call = page.calls.emplace_back(
      Call{.node = node.index, .event = event, .thread = &page, .began = tick()});
  if (event != nullptr) {
    call.attempt = event->attempts[node.index].fetch_add(1, relaxed) + 1;
    if (call.attempt == 1 && !event->output.failed) {
      begun_[node.index][event->output.node].fetch_add(1, relaxed);
    }
  }
  return call;
}

bool Ledger::has_caught_up(const Node& reader, const Node& node) const {
  const std::size_t begun = begun_[reader.index][node.index].load(relaxed);
  return begun >= sent_[node.index].load(relaxed);
}

std::vector<const Entry*> Ledger::entries() const {
  std::vector<const Entry*> all(clock_);
  for (const Page& page : pages_) {
    for (const auto& entry : page.entries) {
      all[entry->made] = entry.get();
    }
  }
  std::erase(all, nullptr);
  return all;
}

std::vector<Call> Ledger::calls(const Node& node) const {
  std::vector<Call> all;
  for (const Page& page : pages_) {
    for (const Call& call : page.calls) {
      if (call.node == node.index) {
        all.push_back(call);
      }
    }
  }
  std::ranges::sort(all, {}, &Call::began);
  return all;
}

std::size_t Ledger::events_alive() const {
  std::size_t count = 0;
  for (const Page& page : pages_) {
    for (const auto& entry : page.entries) {
      count += entry.use_count() == 1 ? 0U : 1U;
    }
  }
  return count;
}

}  // namespace property

property::Event seda::EventTraits<property::Event>::to_failed(Failure<property::Event>&& failure) {
  const property::Event failed = std::move(failure.event).value_or(property::Event{});
  property::expect(failed.entry != nullptr, failure.stage, "a failure has lost its event");
  property::Ledger& ledger = *failed.entry->ledger;
  const auto& nodes = ledger.plan().nodes;
  const std::size_t node = std::ranges::find(nodes, failure.stage, &property::Node::name)->index;
  property::Event event = ledger.derive({node, true}, *failed.entry, property::most_emits);
  event.entry->failed_attempts = failure.attempts;
  event.entry->cause = failure.cause;
  ledger.note_sent(*event.entry);
  return event;
}
