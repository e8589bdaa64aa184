#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <seda/stages/event_traits.hpp>
#include <seda/stages/receipt.hpp>
#include <vector>

#include "plan.hpp"

namespace property {

class Ledger;

// A moment. If one happens before another, it has the lower number.
using Tick = std::uint64_t;

// What is known of one event on one output.
struct Entry {
  // The event of a source or an input, or of a flush, that it stems from.
  [[nodiscard]] const Entry& root() const { return parent != nullptr ? parent->root() : *this; }

  Ledger* ledger = nullptr;
  Output output{};
  const Entry* parent = nullptr;  // What it was made from, or what has failed.
  std::size_t birth_order = 0;    // Among the parent's.
  std::uint64_t seed = 0;         // Of all that is to happen to it.
  std::size_t key = 0;
  std::size_t priority = 0;
  std::size_t bytes = 0;
  unsigned failed_attempts = 0;  // On a `failed` output, what the engine says of the parent.
  seda::Cause cause{};           // Likewise.
  bool has_receipt = false;
  std::optional<seda::Fate> fate;  // What the receipt has heard.

  Tick made = 0;
  Tick sent = 0;  // When the emit or the send had returned. 0 if it was refused.
  std::array<std::atomic<unsigned>, most_nodes> attempts{};  // By each reader.
};

// Shares its entry with the ledger, so that a leak shows in the count.
struct Event {
  std::shared_ptr<Entry> entry;
};

// One attempt at one event, or with no event, a flush.
struct Call {
  std::size_t node = 0;
  const Entry* event = nullptr;
  unsigned attempt = 0;  // From 1.
  const void* thread = nullptr;
  Tick began = 0;
  Tick ended = 0;
  bool succeeded = false;
};

// The test's own record of what happens, which owes nothing to the engine's counts. Thread-safe,
// and there may be only one in a process.
//
// Each thread writes on a page of its own and the counters are relaxed, so that the ledger orders
// nothing that the engine has left unordered. That would hide races from the sanitizer.
class Ledger {
 public:
  explicit Ledger(const Plan& plan) : plan_{plan} {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  Tick tick() { return clock_.fetch_add(1, std::memory_order_relaxed); }

  Event make(Output output, std::uint64_t seed);
  Event derive(Output output, const Entry& parent, std::size_t birth_order);
  void note_sent(Entry& entry);

  // The caller fills in how it ends.
  Call& begin_call(const Node& node, Entry* event);

  // Whether the reader has begun as many events of the node as that has sent.
  [[nodiscard]] bool has_caught_up(const Node& reader, const Node& node) const;

  // Once all threads have ended. Each is in order of time.
  [[nodiscard]] std::vector<const Entry*> entries() const;
  [[nodiscard]] std::vector<Call> calls(const Node& node) const;
  [[nodiscard]] std::size_t events_alive() const;

 private:
  struct Page {
    std::vector<std::shared_ptr<Entry>> entries;
    std::deque<Call> calls;
  };
  using Counts = std::array<std::atomic<std::size_t>, most_nodes>;

  Page& own_page();

  const Plan& plan_;
  std::atomic<Tick> clock_{1};
  Counts sent_{};
  std::array<Counts, most_nodes> begun_{};  // By reader, and then by sender.

  std::mutex mutex_;
  std::deque<Page> pages_;
};

}  // namespace property

// A failure is an event like any other, so that any stage can read `failed`.
template <>
struct seda::EventTraits<property::Event> {
  static std::size_t bytes(const property::Event& event) { return event.entry->bytes; }
  static property::Event to_failed(Failure<property::Event>&& failure);
};
