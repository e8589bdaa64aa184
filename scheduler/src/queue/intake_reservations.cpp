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
    refund(outbox);
    admit_gathered();
    const auto fits = [&] {
      const Amount free = room_for(event, kept_from(outbox, ticket));
      return event.fits_in(free) || is_empty(free);
    };
    bool found = fits();
    if (!found && ticket != nullptr) {
      wait_queue_.join(*ticket, outbox.edge_,
                       event);  // Join first and look second, as in admit_waiting.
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
    refund(outbox);
    wait_queue_.call(room());
  }
  dispatch_.call_workers();
}

void Intake::leave_line(Ticket& ticket) {
  const std::scoped_lock lock{mutex_};
  if (wait_queue_.leave(ticket)) {
    wait_queue_.call(room());
  }
}

// Admits what the reservation has been used for, and frees the rest of it.
void Intake::refund(Outbox& outbox) {
  seal(outbox);
  admit(outbox, {});
  reserved_ -= outbox.reserved_;
  outbox.reserved_ = {};
}

}  // namespace seda::scheduler
