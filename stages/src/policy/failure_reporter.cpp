#include "failure_reporter.hpp"

#include <format>

#include "seda/stages/errors.hpp"

namespace seda::detail {

using scheduler::Outcome;

FailureReporter::Classification FailureReporter::classify(const std::exception_ptr& error,
                                                          bool stop_requested) {
  try {
    std::rethrow_exception(error);
  } catch (const OutputClosed&) {
    output_closed_ = true;
    pipeline_.on_output_closed();
    return {Outcome::dropped, false};
  } catch (const FatalError& fatal) {
    report_fatal(fatal.what());
    return {Outcome::failed, false};
  } catch (const PermanentError&) {
    return {Outcome::failed, false};
  } catch (...) {
    return {stop_requested ? Outcome::abandoned : Outcome::failed, !stop_requested};
  }
}

void FailureReporter::report_outside_event(const std::exception_ptr& error) {
  if (classify(error, false).outcome != Outcome::dropped) {
    report_fatal(describe(error));
  }
}

std::optional<Outcome> FailureReporter::broken() const {
  if (fatal_) {
    return Outcome::failed;
  }
  return output_closed_ ? std::optional{Outcome::dropped} : std::nullopt;
}

void FailureReporter::report_fatal(std::string_view what) {
  if (!fatal_.exchange(true)) {
    pipeline_.on_fatal_error();
    pipeline_.journal().add_error(std::format("{}: {}", stage_, what));
  }
}

void FailureReporter::report(Emitter& emitter, Outcome outcome, Fault fault, void* event) noexcept {
  try {
    fault.stage = stage_;
    EventContext* const event_context = EventContext::of(emitter.event_context());
    const bool heard = event_context != nullptr && event_context->fail(fault, emitter);
    if (fault.cause == Cause::stopped && event_context != nullptr &&
        event_context->is_redeliverable()) {
      return;  // In `failed` as well, it would be handled twice.
    }
    if (emitter.failed().has_readers()) {
      type_.send_failed(emitter, std::move(fault), event);
    } else if (outcome == Outcome::failed && !heard) {
      ++unhandled_;
      log(fault, event);
    }
  } catch (...) {  // The event's own move or copy has thrown.
    ++unhandled_;
    pipeline_.journal().log(std::format("{}: cannot pass on a failed event: {}", stage_,
                                        describe(std::current_exception())));
  }
}

void FailureReporter::report(Emitter& emitter, Outcome outcome, Fault fault,
                             const scheduler::Slot& slot) noexcept {
  fault.attempts = slot.attempts;
  const Emitter::ContextScope scope{emitter, slot.take_event_context()};
  report(emitter, outcome, std::move(fault), slot.event);
}

void FailureReporter::report(Emitter& emitter, Outcome outcome, const Fault& fault,
                             const scheduler::Run& run) {
  for (std::int64_t i = 0; i < run.size(); ++i) {
    report(emitter, outcome, fault, run.slot(i));
  }
  emitter.flush();
}

void FailureReporter::log(const Fault& fault, const void* event) {
  if (fatal_) {
    return;  // The cause is in the log already.
  }
  if (!may_log()) {
    ++unlogged_;
    return;
  }
  log_remainder();
  const std::string origin = event != nullptr ? type_.origin(event) : "";
  pipeline_.journal().log(
      std::format("{}: {}{}{}", stage_, origin, origin.empty() ? "" : ": ", fault.reason));
}

void FailureReporter::log(std::string_view message) {
  if (may_log()) {
    pipeline_.journal().log(std::format("{}: {}", stage_, message));
  }
}

// Ten lines at once, and then one a second.
bool FailureReporter::may_log() {
  constexpr Duration period = std::chrono::seconds{1};
  constexpr int burst = 10;
  const TimePoint now = Clock::now();
  const std::scoped_lock lock{mutex_};
  const TimePoint next = std::max(log_clock_, now) + period;
  if (next > now + (burst * period)) {
    return false;
  }
  log_clock_ = next;
  return true;
}

void FailureReporter::log_remainder() {
  if (const std::uint64_t count = unlogged_.exchange(0); count > 0) {
    pipeline_.journal().log(std::format("{}: {} more failed, not shown", stage_, count));
  }
}

}  // namespace seda::detail
