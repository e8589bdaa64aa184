#include "seda/stages/detail/batch_run.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace seda::detail {
namespace {

using scheduler::Slot;
using scheduler::TrailPtr;

bool awaits_storage(const TrailPtr& trail) { return trail && Tracker::of(trail)->awaits_storage(); }

// The trail of what is made from a whole batch.
class Bundle final : public Tracker {
 public:
  // `whole` says that each event of the batch had one of the trails.
  Bundle(std::vector<TrailPtr> trails, bool whole) : trails_{std::move(trails)}, whole_{whole} {}

  [[nodiscard]] bool comes_again() const override {
    return whole_ && std::ranges::all_of(
                         trails_, [](const TrailPtr& trail) { return of(trail)->comes_again(); });
  }

  [[nodiscard]] bool awaits_storage() const override {
    return std::ranges::any_of(trails_, detail::awaits_storage);
  }

  bool fail(const Fault& fault, const Emitter& emitter) noexcept override {
    return std::ranges::count_if(trails_, [&](const TrailPtr& trail) {
             return of(trail)->fail(fault, emitter);
           }) == std::ssize(trails_);
  }

  void lose(scheduler::Outcome outcome) noexcept override {
    for (const TrailPtr& trail : trails_) {
      trail->lose(outcome);
    }
  }

 private:
  const std::vector<TrailPtr> trails_;
  const bool whole_;
};

Tracker* tracker_of(const Slot& slot) {
  return slot.trail != nullptr ? Tracker::of(*slot.trail) : nullptr;
}

// What the handler gets to see: the events that are still wanted, or copies of them.
class Showing {
 public:
  Showing(std::span<const Slot> claimed, Referee& referee, const EventType* copier)
      : slots_{claimed} {
    if (copier == nullptr && std::ranges::none_of(claimed, tracker_of)) {
      return;
    }
    for (std::size_t place = 0; place < claimed.size(); ++place) {
      Tracker* const tracker = tracker_of(claimed[place]);
      if (auto mishap = tracker != nullptr ? referee.screen(*tracker) : std::nullopt) {
        left_out_.emplace(place, std::move(*mishap));
      } else {
        chosen_.push_back(claimed[place]);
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

  [[nodiscard]] TrailPtr bundle() const {
    std::vector<TrailPtr> trails;
    for (const Slot& slot : chosen_) {
      if (const Tracker* tracker = tracker_of(slot);
          tracker != nullptr && tracker->is_inherited()) {
        trails.push_back(*slot.trail);
      }
    }
    const bool whole = trails.size() == chosen_.size();
    return trails.empty() ? nullptr : std::make_shared<Bundle>(std::move(trails), whole);
  }

  // Null unless the event at that place in the claim is left out.
  [[nodiscard]] const Mishap* why_left_out(std::size_t place) const {
    return left_out_.empty() || !left_out_.contains(place) ? nullptr : &left_out_.at(place);
  }

 private:
  std::span<const Slot> slots_;
  const EventType* copier_ = nullptr;
  std::map<std::size_t, Mishap> left_out_;
  std::vector<Slot> chosen_;
  std::vector<scheduler::Run> copies_;
};

void end_events(Lane& lane, const EventType& type, const Showing& showing, BatchState& batch,
                const Mishap& common) {
  scheduler::Claim& claim = lane.claim();
  std::size_t index = 0;
  for (bool more = true; more;) {
    const auto place = static_cast<std::size_t>(claim.current());
    const Slot& slot = claim.batch()[place];
    const Emitter::InHand in_hand{lane.emitter(), slot.take_trail()};
    if (const Mishap* mishap = showing.why_left_out(place)) {
      lane.fail(slot.event, *mishap);
    } else {
      const auto own = batch.reasons.find(index);
      if (common.timed_out ||
          (common.error && index >= batch.committed && own == batch.reasons.end())) {
        lane.fail(slot.event, common);
      } else if (own != batch.reasons.end()) {
        lane.fail(slot.event, Mishap{.reason = std::move(own->second), .alone = true});
      }
      ++index;
    }
    type.layout.destroy(slot.event, 1);
    more = claim.begin_next();  // So the event is counted before its trail hears that it has gone.
  }
}

}  // namespace

bool run_batch(Lane& lane, const EventType& type, bool guarded,
               const std::function<void(BatchState&)>& call) {
  const std::span<const Slot> claimed = lane.claim().batch();
  Showing showing{claimed, lane.referee(), guarded && type.copy_to != nullptr ? &type : nullptr};
  const Emitter::InHand in_hand{lane.emitter(), showing.bundle()};
  BatchState batch{
      .slots = {}, .lane = &lane, .awaits_storage = awaits_storage(lane.emitter().trail())};
  Mishap common;
  try {
    batch.slots = showing.prepare();
    if (guarded) {
      lane.attempt().begin_run();
      lane.attempt().enter(0);
    }
    if (!batch.slots.empty()) {
      call(batch);
    }
  } catch (...) {
    common.error = std::current_exception();
  }
  const Attempt::End end = guarded ? lane.attempt().conclude() : Attempt::End::in_time;
  if (end == Attempt::End::taken_over) {
    for (const Slot& slot : claimed) {
      type.layout.destroy(slot.event, 1);
    }
    return false;
  }
  common.timed_out = end == Attempt::End::late;
  end_events(lane, type, showing, batch, common);
  return true;
}

}  // namespace seda::detail
