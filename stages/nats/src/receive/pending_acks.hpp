#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "jetstream.hpp"
#include "prefetch_window.hpp"
#include "seda/scheduler/os/condition.hpp"
#include "seda/scheduler/os/wakeup.hpp"
#include "seda/stages/receipt.hpp"

namespace seda::nats {

// Tracks the messages of one source, from their arrival until the server has been told how they
// ended. It does no I/O: Puller sends its notices. Thread-safe.
//
// The server redelivers a message that fails, but not beyond the consumer's `max_deliver`. So if
// the last delivery fails, take() returns the message once more, for `failed`. If it is still not
// acknowledged then, it is stranded: the server keeps it and never delivers it again.
class PendingAcks : public std::enable_shared_from_this<PendingAcks> {
  struct Pending {
    std::string reply;
    Position position;
    std::uint64_t deliveries = 0;
    std::int64_t bytes = 0;
    TimePoint last_reported;  // When it arrived, or was last reported as in progress.
    Message kept{};           // Set during the last delivery, for `failed`.
  };
  using Handle = std::list<Pending>::iterator;

 public:
  struct Delivery {
    Message message;
    Handle handle;
    Position position;
    std::uint64_t deliveries = 0;
    std::optional<std::string> failure{};  // The reason, if the last delivery has failed.
  };

  // An acknowledgement for the server: +ACK, -NAK or +WPI (work in progress).
  struct Notice {
    std::string subject;
    std::string text;
  };

  // A message that has been given up is redelivered after `long_delay`.
  explicit PendingAcks(Duration long_delay) : long_delay_{long_delay} {}

  void adopt_limits(const ConsumerInfo& consumer, std::int64_t max_payload);

  // Called on the subscription's thread.
  void receive(Message message, Position position, std::uint64_t deliveries);
  void receive_status(std::uint64_t pull, const Status& status);

  // Takes the deliveries that have arrived. Waits for the first one, but not beyond the deadline.
  std::deque<Delivery> take(TimePoint deadline);

  // Each delivery that was taken needs a receipt, unless put_off_if_given_up() returns true. With
  // `last_chance`, a failure gives the message up for this run.
  Receipt receipt_for(Delivery& delivery, bool last_chance);
  bool put_off_if_given_up(const Delivery& delivery);  // The server keeps it for a later run.

  [[nodiscard]] std::string last_failure(const Delivery& delivery);
  std::vector<std::uint64_t> take_stranded();
  std::optional<std::string> take_refusal();  // Why the server last refused a pull.

  // For Puller. `backlog` is the number of events that wait in the later stages.
  void await_work(Duration longest);
  void wake() { wakeup_.notify(); }
  std::vector<Notice> take_notices(TimePoint now);
  std::optional<Pull> next_pull(TimePoint now, std::size_t backlog);

  [[nodiscard]] bool empty();
  [[nodiscard]] bool holds(std::uint64_t sequence);
  [[nodiscard]] std::size_t given_up();

  // For the end of a run.
  void await_receipts(const std::stop_token& time_up);
  void nak_all();

 private:
  void on_receipt(Handle pending, Fate fate, std::string_view reason, bool last_chance);
  void offer(Delivery delivery);
  void nak(Handle pending, Duration delay);
  void release(Handle pending, std::string notice);
  [[nodiscard]] bool is_last_delivery(const Pending& pending) const;

  const Duration long_delay_;
  scheduler::Wakeup wakeup_;

  std::mutex mutex_;
  scheduler::Condition changed_;
  Duration ack_wait_{};
  std::uint64_t max_deliver_ = 0;
  std::list<Pending> pending_;  // Sorted by `last_reported`, the oldest first.
  std::int64_t bytes_ = 0;
  std::deque<Delivery> arrived_;
  std::int64_t untaken_ = 0;  // How many messages have arrived and have no receipt yet.
  std::vector<Notice> notices_;
  PrefetchWindow window_;
  std::optional<std::string> refusal_;

  // These identify a message by its sequence in the stream.
  std::map<std::uint64_t, std::string> failures_;
  std::set<std::uint64_t> given_up_;
  std::vector<std::uint64_t> stranded_;
};

}  // namespace seda::nats
