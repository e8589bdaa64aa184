#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "seda/scheduler/time/alarm_clock.hpp"
#include "seda/stages/detail/event_context.hpp"
#include "seda/stages/send_status.hpp"
#include "seda/stages/terms.hpp"

namespace seda::detail {

class PendingRequests;

// The fault for a send that was not accepted.
Fault refusal(SendStatus status);

// The state of an event that was sent with Terms, or whose sender waits for an answer. A request
// ends exactly once. Thread-safe.
class Request : public scheduler::Alarm, public std::enable_shared_from_this<Request> {
 public:
  // Without a service, the request succeeds once the event and all that was made from it are gone.
  explicit Request(const Terms& terms, ServiceId service = no_service);

  // Each does nothing if the request has ended. `value` is moved from, and is null if there is no
  // reply.
  void succeed(void* value) noexcept;
  // True if a waiting sender gets this fault, or has been told of a lapse.
  bool fail(const Fault& fault) noexcept;

  // Ends the request as cancelled or overdue, and fires its token. If the request has failed
  // already, this still keeps its events on other branches from running.
  void end_by_lapse(Cause cause) noexcept;

  [[nodiscard]] virtual bool is_awaited() const { return false; }
  [[nodiscard]] bool has_ended() const { return state_.load() != State::open; }
  [[nodiscard]] ServiceId service() const { return service_; }
  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
  [[nodiscard]] std::optional<Cause> lapse();

 protected:
  // Exactly one of the two is called, except that on_error() follows if on_value() throws.
  virtual void on_value(void* /*value*/) {}
  virtual void on_error(const std::exception_ptr& /*error*/) noexcept {}

 private:
  friend class PendingRequests;

  enum class State : std::uint8_t { open, answered, failed, cancelled, overdue };

  struct Canceller {
    std::weak_ptr<Request> request;
    void operator()() const;
  };

  bool end(State state) noexcept;

  const Terms terms_;
  const ServiceId service_;
  std::atomic<State> state_{State::open};
  std::stop_source stop_;
  std::shared_ptr<PendingRequests> pending_requests_;
  std::optional<std::stop_callback<Canceller>> on_cancel_;
};

// Keeps the open requests of one input, so that each ends by its deadline, and by the pipeline's
// end even if a stuck thread has its event. Thread-safe. The first request with a deadline starts a
// thread.
class PendingRequests : public std::enable_shared_from_this<PendingRequests> {
 public:
  // Returns the context for the request's event. Throws std::system_error if the thread cannot be
  // started.
  scheduler::EventContextPtr open(const std::shared_ptr<Request>& request);

  [[nodiscard]] std::size_t size() { return open_.size(); }

  // Ends the open requests, and all later ones, as stopped.
  void shut();
  void join();

 private:
  friend class Request;

  void watch_deadlines();

  scheduler::AlarmClock open_;

  std::mutex mutex_;
  std::thread thread_;
  bool shut_ = false;
};

}  // namespace seda::detail
