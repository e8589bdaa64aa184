#include "seda/scheduler/queue/wait_queue.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {

void WaitQueue::join(Ticket& ticket, const Edge& edge, Amount wanted) {
  fair_share_.note_waiting(edge);
  if (!ticket.in_line_) {
    tickets_.push_back(&ticket);
  }
  if (!ticket.in_line_ || ticket.called_) {
    ++sleepers_;
  }
  ticket.edge_ = &edge;
  ticket.wanted_ = wanted;
  ticket.in_line_ = true;
  ticket.called_ = false;
}

bool WaitQueue::leave(Ticket& ticket) {
  if (!std::exchange(ticket.in_line_, false)) {
    return false;
  }
  std::erase(tickets_, &ticket);
  if (!ticket.called_) {
    --sleepers_;
  }
  return true;
}

// An edge that is behind may be between two sends, so room is kept for it even if it is not in
// line.
Amount WaitQueue::set_aside(const Edge& edge, const Ticket* ticket, bool queue_is_empty) const {
  Amount wanted{queue_is_empty ? 0 : std::min(fair_share_.debt(edge), capacity_ / 2), 0};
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
  fair_share_.fade();
  for (const Ticket* ticket : tickets_) {
    fair_share_.note_waiting(*ticket->edge_);
  }
}

void WaitQueue::call(Amount room) {
  if (fair_share_.contested() && room.events > 0) {
    call_all();  // The turn may be that of any.
    return;
  }
  for (Ticket* ticket : tickets_) {
    if (!Amount{1, 0}.fits_in(room)) {
      return;
    }
    call(*ticket);
    room -= ticket->wanted_;
  }
}

void WaitQueue::call_all() {
  for (Ticket* ticket : tickets_) {
    call(*ticket);
  }
}

void WaitQueue::call(Ticket& ticket) {
  if (!std::exchange(ticket.called_, true)) {
    --sleepers_;
    ticket.wakeup_.notify();
  }
}

}  // namespace seda::scheduler
