// The part of Intake for senders that must know, before they let go of an event, that it will be
// accepted.

#include <limits>

#include "seda/scheduler/queue/intake.hpp"

namespace seda::scheduler {

std::optional<Amount> Intake::reserve(Outbox& outbox, std::int64_t bytes, bool only,
                                      Ticket* ticket) {
  if (when_full_ == WhenFull::drop_newest || when_full_ == WhenFull::drop_oldest) {
    constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
    return Amount{unlimited, unlimited};
  }
  const Amount event{1, bytes};
  std::optional<Amount> granted;
  {
    const std::scoped_lock lock{mutex_};
    release_reservation(outbox);
    admit_gathered();
    const auto fits = [&] {
      const Amount free = room_for(event, room_for_others(outbox, ticket));
      return event.fits_in(free) || is_whole_capacity(free);
    };
    bool found = fits();
    if (!found && ticket != nullptr) {
      // Join the wait queue first and look for room second, as admit_waiting() does.
      wait_queue_.join(*ticket, outbox.edge_, event);
      found = fits();
    }
    if (found) {
      const Amount spare = room() - wait_queue_.wanted_by_others(ticket);
      granted = only && event.fits_in(spare) ? spare : event;
      reserved_ += outbox.reserved_ = *granted;
      wait_queue_.note_served(outbox.edge_, 1);
    }
  }
  dispatch_.call_workers();
  return granted;
}

void Intake::end_reservation(Outbox& outbox) {
  {
    const std::scoped_lock lock{mutex_};
    release_reservation(outbox);
    wait_queue_.wake(room());
  }
  dispatch_.call_workers();
}

void Intake::leave_wait_queue(Ticket& ticket) {
  const std::scoped_lock lock{mutex_};
  if (wait_queue_.leave(ticket)) {
    wait_queue_.wake(room());
  }
}

// Admits the events that were put under the outbox's reservation, and frees the rest of its room.
void Intake::release_reservation(Outbox& outbox) {
  seal(outbox);
  admit(outbox, {});
  reserved_ -= outbox.reserved_;
  outbox.reserved_ = {};
}

}  // namespace seda::scheduler
