#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "seda/scheduler/queue/arrivals.hpp"

namespace seda::scheduler {

// An event's key, or its rank.
using Tag = std::uint64_t;

// Called by workers, under the backlog's lock. If it throws, the event is claimed alone, as flawed.
using Tagger = std::function<Tag(const void* event)>;

// The flaw of events that are given up behind a stuck one.
class KeyIsStuck : public std::runtime_error {
 public:
  KeyIsStuck() : std::runtime_error{"an earlier event with its key is stuck"} {}
};

// What a selector keeps about one claim.
struct Holding {
  std::vector<Tag> tags;  // Of each event, if the selector uses any.
  std::vector<Tag> keys;  // Those that no other claim may have.
  bool stalled = false;
  std::exception_ptr flaw;  // Why the events must fail without being handled.
};

// Chooses which of a backlog's waiting events a worker gets. It keeps those that it has passed over
// or has been given back. The backlog's lock guards it.
class Selector {
 public:
  struct Request {
    std::int64_t most = 1;
    bool brief = false;  // Claims end so soon that waiting for one is cheaper than passing it.

    // The last part of a batch, which the run is to follow. Such a run is never flawed.
    const Run* after = nullptr;
  };

  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  // Adds to `holding`. An empty run if there is nothing to be had.
  virtual Run select(Arrivals& arrivals, Holding& holding, const Request& request) = 0;

  // For events that were selected but have not begun, or are to be tried again.
  virtual void give_back(Run run, std::span<const Tag> tags) = 0;

  // The oldest that it keeps.
  [[nodiscard]] virtual const Run* oldest() const = 0;
  virtual Run evict(std::int64_t most) = 0;

  // Whether a later step counts on getting every event that it keeps.
  [[nodiscard]] virtual bool keeps_sequence() const { return false; }

  // How many events it keeps, and how many of those could be claimed side by side now.
  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual std::int64_t available() const { return size(); }

  // The rest matters only where keys are exclusive.

  // Whether nothing can be selected until a claim ends or stalls.
  [[nodiscard]] virtual bool blocked() const { return false; }

  // Lets go of a claim's keys, except one.
  virtual void release(Holding& /*holding*/, std::optional<Tag> /*kept*/) {}
  virtual void note_stall(Holding& /*holding*/) {}

  // Each holds a key's events back while there are more reasons than none.
  virtual void add_postponed(Tag /*key*/, int /*change*/) {}
  virtual void add_stuck(Tag /*key*/, int /*change*/) {}

  // While set, the events of stuck keys are selected as flawed.
  virtual void set_given_up(bool /*given_up*/) {}
};

// First in, first out.
std::unique_ptr<Selector> in_order();

// The events of a key in order, and in one claim at a time. Unless claims are `batched`, the
// waiting events of a key are available one by one.
std::unique_ptr<Selector> by_key(Tagger key, bool batched);

// The lowest rank first. While newcomers keep overtaking, the oldest gets one turn in sixteen.
std::unique_ptr<Selector> by_rank(Tagger rank);

}  // namespace seda::scheduler
