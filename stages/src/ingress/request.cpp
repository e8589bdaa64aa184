#include "seda/stages/detail/request.hpp"

#include "seda/scheduler/os/thread.hpp"
#include "seda/stages/detail/emitter.hpp"
#include "seda/stages/errors.hpp"

namespace seda::detail {
namespace {

Fault fault_of(Cause cause, std::string reason) {
  return {.stage = {}, .reason = std::move(reason), .cause = cause};
}

Fault stopped() { return fault_of(Cause::stopped, "the pipeline has stopped"); }

std::exception_ptr error_of(const Fault& fault) {
  return fault.cause == Cause::error && fault.error ? fault.error
                                                    : std::make_exception_ptr(RequestError{fault});
}

// The context of a request's events. A failure ends the request at once, unless a reply may still
// come by way of `failed`. The fault is then noted, and ends the request if no reply has come by
// the time that the last event is gone.
class RequestContext final : public EventContext {
 public:
  explicit RequestContext(std::shared_ptr<Request> request) : request_{std::move(request)} {}
  RequestContext(const RequestContext&) = delete;
  RequestContext& operator=(const RequestContext&) = delete;

  ~RequestContext() override {
    if (noted_) {
      request_->fail(*noted_);
    } else if (service() == no_service) {
      request_->succeed(nullptr);
    } else if (!replied_) {
      request_->fail(fault_of(Cause::error,
                              "there was no reply: it was filtered out, or a handler of batches "
                              "did not use emit.from"));
    }
  }

  [[nodiscard]] std::optional<Cause> lapse() const override { return request_->lapse(); }
  [[nodiscard]] std::stop_token token() const override { return request_->token(); }
  [[nodiscard]] ServiceId service() const override { return request_->service(); }

  void reply(void* value) noexcept override {
    replied_ = true;
    request_->succeed(value);
  }

  bool fail(const Fault& fault, const Emitter& emitter) noexcept override {
    if (emitter.failed().leads_to(service())) {
      note(fault);
      return true;
    }
    return request_->is_awaited() && (service() == no_service || emitter.leads_to(service())) &&
           request_->fail(fault);
  }

  void lose(scheduler::Outcome outcome) noexcept override {
    note(outcome == scheduler::Outcome::abandoned
             ? stopped()
             : fault_of(Cause::rejected, "dropped: a queue was full"));
  }

 private:
  void note(const Fault& fault) {
    if (!has_noted_.exchange(true)) {
      noted_ = fault;
    }
  }

  const std::shared_ptr<Request> request_;
  std::atomic<bool> replied_{false};
  std::atomic<bool> has_noted_{false};
  std::optional<Fault> noted_;
};

}  // namespace

Fault refusal(SendStatus status) {
  return status == SendStatus::full ? fault_of(Cause::rejected, "rejected: the queue is full")
                                    : stopped();
}

Request::Request(const Terms& terms, ServiceId service)
    : terms_{terms}, service_{service}, stop_{std::nostopstate} {
  if (terms.stop.stop_possible() || terms.deadline != never) {
    stop_ = {};
  }
}

bool Request::end(State state) noexcept {
  State expected = State::open;
  if (!state_.compare_exchange_strong(expected, state)) {
    return false;
  }
  pending_requests_->open_.remove(*this);
  return true;
}

void Request::succeed(void* value) noexcept {
  if (!end(State::answered)) {
    return;
  }
  try {
    on_value(value);
  } catch (...) {  // From the reply's own move.
    on_error(std::current_exception());
  }
}

bool Request::fail(const Fault& fault) noexcept {
  if (!end(State::failed)) {
    return is_awaited() && (state_ == State::cancelled || state_ == State::overdue);
  }
  on_error(error_of(fault));
  return is_awaited();
}

void Request::end_by_lapse(Cause cause) noexcept {
  const State lapsed = cause == Cause::cancelled ? State::cancelled : State::overdue;
  if (end(lapsed)) {
    on_error(error_of(fault_of(cause, std::string{reason_for_lapse(cause)})));
    stop_.request_stop();
  } else if (State failed = State::failed; state_.compare_exchange_strong(failed, lapsed)) {
    stop_.request_stop();
  }
}

// Checks the token and the deadline itself, since the threads that watch them may be late.
std::optional<Cause> Request::lapse() {
  if (terms_.stop.stop_requested()) {
    end_by_lapse(Cause::cancelled);
  } else if (terms_.deadline != never && Clock::now() >= terms_.deadline) {
    end_by_lapse(Cause::timeout);
  }
  switch (state_.load()) {
    case State::cancelled: return Cause::cancelled;
    case State::overdue: return Cause::timeout;
    default: return std::nullopt;
  }
}

void Request::Canceller::operator()() const {
  if (const auto alive = request.lock()) {
    alive->end_by_lapse(Cause::cancelled);
  }
}

scheduler::EventContextPtr PendingRequests::open(const std::shared_ptr<Request>& request) {
  const Terms& terms = request->terms_;
  if (terms.deadline != never) {
    const std::scoped_lock lock{mutex_};
    if (!thread_.joinable() && !shut_) {
      thread_ = scheduler::start_thread("seda-deadlines", [this] { watch_deadlines(); });
    }
  }
  request->pending_requests_ = shared_from_this();
  if (!open_.add(request, terms.deadline)) {
    request->fail(stopped());
  }
  request->on_cancel_.emplace(terms.stop, Request::Canceller{request});
  return std::make_shared<RequestContext>(request);
}

void PendingRequests::watch_deadlines() {
  for (auto due = open_.wait(); !due.empty(); due = open_.wait()) {
    for (const scheduler::AlarmPtr& alarm : std::exchange(due, {})) {
      static_cast<Request&>(*alarm).end_by_lapse(Cause::timeout);
    }
  }
}

void PendingRequests::shut() {
  {
    const std::scoped_lock lock{mutex_};
    shut_ = true;
  }
  for (const scheduler::AlarmPtr& alarm : open_.shut()) {
    static_cast<Request&>(*alarm).fail(stopped());
  }
}

void PendingRequests::join() {
  shut();
  if (thread_.joinable()) {
    thread_.join();
  }
}

}  // namespace seda::detail
