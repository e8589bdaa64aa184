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

// The messages that one source has been given, from their arrival until the server has been told
// how they ended. It does no I/O itself. Thread-safe.
//
// A message that fails comes again from the server. But after a consumer's `max_deliver` it would
// not, so then take() gives it once more, for `failed`. If that comes to nothing, it is stranded.
class PendingAcks : public std::enable_shared_from_this<PendingAcks> {
  struct Pending {
    std::string reply;
    Position position;
    std::uint64_t deliveries = 0;
    std::int64_t bytes = 0;
    TimePoint last_heard_of;  // By the server.
    Message kept{};           // During its last delivery.
  };
  using Handle = std::list<Pending>::iterator;

 public:
  struct Delivery {
    Message message;
    Handle handle;
    Position position;
    std::uint64_t deliveries = 0;
    std::optional<std::string> failure{};  // If this was its last delivery, and has failed.
  };

  // What the server is to be told.
  struct Notice {
    std::string subject;
    std::string text;
  };

  // A message that has failed for good comes again after `long_delay`.
  explicit PendingAcks(Duration long_delay) : long_delay_{long_delay} {}

  void adopt_limits(const ConsumerInfo& consumer, std::int64_t max_payload);

  // For the library's thread.
  void receive(Message message, Position position, std::uint64_t deliveries);
  void receive_status(std::uint64_t pull, const Status& status);

  // Waits for some that have come, but not beyond the deadline.
  std::deque<Delivery> take(TimePoint deadline);

  // Each that was taken needs one of these two. With `last_chance`, a failure gives it up.
  Receipt receipt_for(Delivery& delivery, bool last_chance);
  bool put_off_if_given_up(const Delivery& delivery);  // The server keeps it for a later run.

  [[nodiscard]] std::string last_failure(const Delivery& delivery);
  std::vector<std::uint64_t> take_stranded();
  std::optional<std::string> take_refusal();  // Why the server last refused a pull.

  // For the thread that talks to the server. `backlog` is that of the later stages.
  void await_news(Duration longest);
  void nudge() { news_.notify(); }
  std::vector<Notice> take_notices(TimePoint now);
  std::optional<Pull> next_pull(TimePoint now, std::size_t backlog);

  [[nodiscard]] bool empty();
  [[nodiscard]] bool holds(std::uint64_t sequence);
  [[nodiscard]] std::size_t given_up();

  // For the end of a run.
  void await_receipts(const std::stop_token& time_up);
  void give_all_back();

 private:
  void settle(Handle pending, Fate fate, std::string_view reason, bool last_chance);
  void offer(Delivery delivery);
  void ask_again(Handle pending, Duration delay);
  void release(Handle pending, std::string notice);
  [[nodiscard]] bool is_last_delivery(const Pending& pending) const;

  const Duration long_delay_;
  scheduler::Wakeup news_;

  std::mutex mutex_;
  scheduler::Condition changed_;
  Duration ack_wait_{};
  std::uint64_t max_deliver_ = 0;
  std::list<Pending> pending_;  // Those that the server has not heard of for longest come first.
  std::int64_t bytes_ = 0;
  std::deque<Delivery> arrived_;
  std::int64_t untaken_ = 0;  // They have arrived, and have no receipt yet.
  std::vector<Notice> notices_;
  PrefetchWindow window_;
  std::optional<std::string> refusal_;

  // These know a message by its sequence in the stream.
  std::map<std::uint64_t, std::string> failures_;
  std::set<std::uint64_t> given_up_;
  std::vector<std::uint64_t> stranded_;
};

}  // namespace seda::nats
