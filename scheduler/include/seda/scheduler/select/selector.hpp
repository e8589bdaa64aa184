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

// Gives an event's tag. Workers call it under the backlog's lock. If it throws, the event is
// claimed alone, with the exception as the claim's flaw.
using Tagger = std::function<Tag(const void* event)>;

// The flaw of events that fail because the stage has given up on a stuck event with their key.
class KeyIsStuck : public std::runtime_error {
 public:
  KeyIsStuck() : std::runtime_error{"an earlier event with its key is stuck"} {}
};

// What a selector keeps about one claim.
struct Holding {
  std::vector<Tag> tags;  // One for each event, if the selector uses tags.
  std::vector<Tag> keys;  // The keys that this claim holds, and no other claim may have.
  bool stalled = false;
  std::exception_ptr flaw;  // If set, the events fail with this error without being handled.
};

// Chooses which of a backlog's waiting events a worker gets. A selector keeps the events that it
// has passed over and the events that were given back. The backlog's lock guards it.
class Selector {
 public:
  struct Request {
    std::int64_t most = 1;
    // Claims end so soon that waiting for a held key is cheaper than passing over its events.
    bool brief = false;

    // Set when extending a batch, to the batch's last run. The run that is selected then never has
    // a flaw.
    const Run* after = nullptr;
  };

  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  // Takes the next run for a claim, and adds the run's tags and keys to `holding`. Returns an empty
  // run if no event can be claimed.
  virtual Run select(Arrivals& arrivals, Holding& holding, const Request& request) = 0;

  // Takes back events that were selected but have not begun, or are to be tried again.
  virtual void give_back(Run run, std::span<const Tag> tags) = 0;

  // The oldest run that the selector keeps, or null. evict() removes events from that run.
  [[nodiscard]] virtual const Run* oldest() const = 0;
  virtual Run evict(std::int64_t most) = 0;

  // Whether events are selected in sequence, so that an ordered stage may be waiting for any event
  // that the selector keeps.
  [[nodiscard]] virtual bool keeps_sequence() const { return false; }

  // How many events the selector keeps, and how many of them could be claimed at the same time now.
  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual std::int64_t available() const { return size(); }

  // The remaining functions matter only where a key may be in one claim at a time.

  // Whether nothing can be selected until a claim ends or stalls.
  [[nodiscard]] virtual bool blocked() const { return false; }

  // Releases all of a claim's keys except `kept`.
  virtual void release(Holding& /*holding*/, std::optional<Tag> /*kept*/) {}
  virtual void note_stall(Holding& /*holding*/) {}

  // Each changes a count for the key. The key's events are held back while either count is above 0.
  virtual void add_postponed(Tag /*key*/, int /*change*/) {}
  virtual void add_stuck(Tag /*key*/, int /*change*/) {}

  // While set, the events of stuck keys are selected, with the flaw KeyIsStuck.
  virtual void set_given_up(bool /*given_up*/) {}
};

// First in, first out.
std::unique_ptr<Selector> in_order();

// Hands out the events of a key in order, and to one claim at a time. Unless claims are `batched`,
// available() counts the waiting events of a key as one.
std::unique_ptr<Selector> by_key(Tagger key, bool batched);

// The lowest rank first. While new events keep arriving, the oldest event gets one turn in sixteen,
// so that it cannot starve.
std::unique_ptr<Selector> by_rank(Tagger rank);

}  // namespace seda::scheduler
