#pragma once

#include <optional>
#include <seda/stages/emit.hpp>
#include <seda/stages/input.hpp>
#include <stop_token>

#include "dice.hpp"
#include "ledger.hpp"

namespace property {

// Plays the user's code for one node: makes its faults happen, and keeps the ledger. Thread-safe.
class Actor {
 public:
  Actor(const Node& node, Ledger& ledger, std::stop_token latch)
      : node_{node}, ledger_{ledger}, latch_{std::move(latch)} {}

  void produce(seda::SourceEmit<Event>& emit, const std::stop_token& stop);
  void send(const seda::Input<Event>& input, std::size_t sender);

  std::optional<Event> answer(const Event& event, const std::stop_token& stop);
  void handle(const Event& event, seda::Emit<Event>& emit, const std::stop_token& stop);
  void handle(seda::Batch<Event>& batch, seda::Emit<Event>& emit, const std::stop_token& stop);
  void flush(seda::Emit<Event>& emit);

  // Promises 3 and 8: the calling thread bears this node's name, and blocks signals.
  void expect_own_thread() const;

  [[nodiscard]] const Node& node() const { return node_; }

 private:
  class Attempt;

  [[nodiscard]] Dice dice_for(std::uint64_t purpose) const;
  seda::Receipt receipt_for(Entry& entry) const;
  bool work_on(const Call& call, seda::Emit<Event>* emit, const std::stop_token& stop);
  void emit_and_note(seda::Emit<Event>& emit, Event event);
  void dawdle(Dice& dice, const std::stop_token& stop);
  [[nodiscard]] bool holds_hostages() const;

  const Node& node_;
  Ledger& ledger_;
  std::stop_token latch_;
  std::atomic<std::size_t> events_{0};
  std::atomic<std::size_t> flushes_{0};
  std::array<int, key_count> unguarded_{};  // For the sanitizer: the mode alone protects it.
};

}  // namespace property
