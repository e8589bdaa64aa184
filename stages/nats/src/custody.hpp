#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "appetite.hpp"
#include "link.hpp"
#include "seda/scheduler/condition.hpp"
#include "seda/scheduler/wakeup.hpp"
#include "seda/stages/receipt.hpp"

namespace seda::nats {

// The messages that one consumer has been given, from their arrival until the server has been told
// how they ended. It does no I/O itself. Thread-safe.
class Custody : public std::enable_shared_from_this<Custody> {
  struct Held {
    std::string reply;
    std::uint64_t sequence = 0;
    std::uint64_t deliveries = 0;
    TimePoint last_heard_of;  // By the server.
  };

 public:
  struct Delivery {
    Message message;
    std::list<Held>::iterator held;
    std::uint64_t sequence = 0;
    std::uint64_t deliveries = 0;
  };

  // What the server is to be told.
  struct Notice {
    std::string subject;
    std::string text;
  };

  // A message that has failed for good comes again after `long_delay`.
  Custody(Duration ack_wait, Duration long_delay) : ack_wait_{ack_wait}, long_delay_{long_delay} {}

  void receive(Message message, std::uint64_t sequence, std::uint64_t deliveries);

  // Waits for some that have come, but not beyond the deadline.
  std::deque<Delivery> take(TimePoint deadline);

  // For each that was taken. With `last_chance`, a failure gives the message up.
  Receipt receipt_for(const Delivery& delivery, bool last_chance);

  // True if it had been given up, and so needs no receipt. The server keeps it for a later run.
  bool put_off_if_given_up(const Delivery& delivery);
  [[nodiscard]] std::string last_failure(const Delivery& delivery);

  // For the thread that talks to the server. `backlog` is that of the later stages.
  void await_news(TimePoint deadline) { news_.wait_until(deadline); }
  void nudge() { news_.notify(); }
  std::vector<Notice> take_notices(TimePoint now);
  std::int64_t appetite(TimePoint now, std::size_t backlog);

  [[nodiscard]] std::size_t held();
  [[nodiscard]] std::size_t given_up();
  void await_receipts();

 private:
  void settle(std::list<Held>::iterator held, Fate fate, std::string_view reason, bool last_chance);
  void release(std::list<Held>::iterator held, std::string notice);

  const Duration ack_wait_;
  const Duration long_delay_;
  scheduler::Wakeup news_;

  std::mutex mutex_;
  scheduler::Condition changed_;
  std::list<Held> held_;  // Those that the server has not heard of for longest come first.
  std::deque<Delivery> arrived_;
  std::int64_t untaken_ = 0;  // They have arrived, and have no receipt yet.
  std::vector<Notice> notices_;
  Appetite appetite_;
  std::map<std::uint64_t, std::string> failures_;  // By sequence.
  std::set<std::uint64_t> given_up_;
};

}  // namespace seda::nats
