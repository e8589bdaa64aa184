#include "seda/scheduler/line.hpp"

#include <algorithm>
#include <utility>

namespace seda::scheduler {

void Line::join(Ticket& ticket, Amount wanted) {
  if (!ticket.in_line_) {
    tickets_.push_back(&ticket);
  }
  if (!ticket.in_line_ || ticket.called_) {
    ++sleepers_;
  }
  ticket.wanted_ = wanted;
  ticket.in_line_ = true;
  ticket.called_ = false;
}

bool Line::leave(Ticket& ticket) {
  if (!std::exchange(ticket.in_line_, false)) {
    return false;
  }
  std::erase(tickets_, &ticket);
  if (!ticket.called_) {
    --sleepers_;
  }
  return true;
}

Amount Line::wanted_before(const Ticket* ticket) const {
  Amount wanted;
  for (auto other = tickets_.begin(); other != tickets_.end() && *other != ticket; ++other) {
    wanted += (*other)->wanted_;
  }
  return wanted;
}

Amount Line::wanted_by_others(const Ticket* ticket) const {
  const bool in_line = ticket != nullptr && ticket->in_line_;
  return wanted_before(nullptr) - (in_line ? ticket->wanted_ : Amount{});
}

void Line::call(Amount room) {
  for (Ticket* ticket : tickets_) {
    if (!Amount{1, 0}.fits_in(room)) {
      return;
    }
    call(*ticket);
    room -= ticket->wanted_;
  }
}

void Line::call_all() {
  for (Ticket* ticket : tickets_) {
    call(*ticket);
  }
}

void Line::call(Ticket& ticket) {
  if (!std::exchange(ticket.called_, true)) {
    --sleepers_;
    ticket.wakeup_.notify();
  }
}

}  // namespace seda::scheduler
