#include "seda/scheduler/queue/wait_queue.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {

void WaitQueue::join(Ticket& ticket, const Edge& edge, Amount wanted) {
  fair_share_.note_waiting(edge);
  if (!ticket.queued_) {
    tickets_.push_back(&ticket);
  }
  if (!ticket.queued_ || ticket.woken_) {
    ++sleepers_;
  }
  ticket.edge_ = &edge;
  ticket.wanted_ = wanted;
  ticket.queued_ = true;
  ticket.woken_ = false;
}

bool WaitQueue::leave(Ticket& ticket) {
  if (!std::exchange(ticket.queued_, false)) {
    return false;
  }
  std::erase(tickets_, &ticket);
  if (!ticket.woken_) {
    --sleepers_;
  }
  return true;
}

// An edge that is behind may be between two sends, so it gets room even if it is not waiting.
Amount WaitQueue::room_for_others(const Edge& edge, const Ticket* ticket,
                                  bool queue_is_empty) const {
  Amount wanted{queue_is_empty ? 0 : std::min(fair_share_.total_lead(edge), capacity_ / 2), 0};
  for (auto other = tickets_.begin(); other != tickets_.end() && *other != ticket; ++other) {
    if (fair_share_.lead(*(*other)->edge_, edge) <= 0) {
      wanted += (*other)->wanted_;
    }
  }
  return wanted;
}

Amount WaitQueue::wanted_by_others(const Ticket* ticket) const {
  Amount wanted;
  for (const Ticket* other : tickets_) {
    wanted += other != ticket ? other->wanted_ : Amount{};
  }
  return wanted;
}

void WaitQueue::forget_quiet_edges() {
  fair_share_.tick();
  for (const Ticket* ticket : tickets_) {
    fair_share_.note_waiting(*ticket->edge_);
  }
}

void WaitQueue::wake(Amount room) {
  if (fair_share_.contested() && room.events > 0) {
    wake_all();  // Fair sharing may favour any of the senders, not only the first.
    return;
  }
  for (Ticket* ticket : tickets_) {
    if (!Amount{1, 0}.fits_in(room)) {
      return;
    }
    wake(*ticket);
    room -= ticket->wanted_;
  }
}

void WaitQueue::wake_all() {
  for (Ticket* ticket : tickets_) {
    wake(*ticket);
  }
}

void WaitQueue::wake(Ticket& ticket) {
  if (!std::exchange(ticket.woken_, true)) {
    --sleepers_;
    ticket.wakeup_.notify();
  }
}

}  // namespace seda::scheduler
