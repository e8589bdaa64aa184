#include "source_node.hpp"

#include <format>

#include "runtime/sampler.hpp"
#include "seda/scheduler/os/thread.hpp"
#include "seda/scheduler/time/sleep.hpp"
#include "seda/stages/detail/backoff.hpp"
#include "seda/stages/text.hpp"

namespace seda::detail {

SourceNode::SourceNode(StagePlan plan, PipelineContext& pipeline)
    : Node{plan, pipeline},
      handler_{std::move(plan.handler)},
      restart_{plan.options.retry},
      failure_reporter_{plan.name, plan.event_type, pipeline} {}

void SourceNode::start() {
  thread_ = scheduler::start_thread(name(), [this] {
    go_.wait();
    if (running_) {
      run();
      running_ = false;
      finish();
      pipeline().on_finished();  // finish() does nothing if the source has called close().
    }
  });
}

void SourceNode::go() {
  running_ = true;
  go_.notify();
}

void SourceNode::run() {
  pipeline().enter_thread();
  scheduler::TimeMeter::Member time{meter_};
  WorkerContext context{*this, outputs(), time.downstream(), stop_.get_token()};
  std::exception_ptr error;
  do {
    try {
      error = nullptr;
      handler_->run(context);
    } catch (...) {
      error = std::current_exception();
    }
    context.emitter().flush();
  } while (error && await_restart(error));
  ran_to_its_end_ = !stop_.stop_requested();
  failure_reporter_.log_remainder();
}

bool SourceNode::await_restart(const std::exception_ptr& error) {
  const unsigned attempts = restarts_ + 1;
  if (!restart_ || finished() || attempts >= restart_->attempts ||
      !failure_reporter_.classify(error, stop_.stop_requested()).transient) {
    failure_reporter_.report_outside_event(error);
    return false;
  }
  const Duration wait = std::chrono::ceil<std::chrono::milliseconds>(backoff(*restart_, attempts));
  failure_reporter_.log(std::format("restarting in {}: {}", to_text(wait), describe(error)));
  if (!scheduler::sleep_until(after(wait), stop_.get_token())) {
    return false;
  }
  ++restarts_;
  return true;
}

void SourceNode::fail(WorkerContext& context, void* event, HandlerError error) noexcept {
  ++failed_;
  failure_reporter_.report(context.emitter(), scheduler::Outcome::failed,
                           {.stage = {}, .reason = std::move(error.reason), .attempts = 1}, event);
}

void SourceNode::error(std::string_view text) {
  if (errors_.add(text)) {
    pipeline().journal().log(std::format("{}: {}", name(), text));
  } else {
    failure_reporter_.log(text);
  }
}

void SourceNode::unread(std::string_view text) {
  if (!pipeline().feeds_only_closed_outputs(*this)) {
    unread_.add(text);
  }
}

void SourceNode::issue(const scheduler::EventContextPtr& receipt) {
  if (receipt && resumable_) {
    EventContext::of(receipt)->set_redeliverable();
  }
}

void SourceNode::report_missed_input(Report& report) {
  errors_.append_to(report.errors);
  unread_.append_to(report.unread);
}

std::size_t SourceNode::backlog() {
  std::call_once(queues_found_, [this] { later_queues_ = pipeline().queues_after(*this); });
  std::int64_t events = 0;
  for (const scheduler::Queue* queue : later_queues_) {
    events += queue->overdue();
  }
  return static_cast<std::size_t>(events);
}

void SourceNode::end_input() { stop_.request_stop(); }

void SourceNode::join() {
  if (thread_.joinable()) {
    go_.notify();  // In case the pipeline failed to start.
    thread_.join();
  }
}

StageReport SourceNode::report() {
  StageReport report;
  report.kind = StageKind::source;
  report.completed = report.emitted = emitted();
  report.unhandled = failure_reporter_.unhandled();
  report.failed = failed_;
  report.resumable = resumable_;
  report.skipped = skipped_;
  report.retried = restarts_;
  report.received = report.completed + report.failed;
  report.workers = report.workers_peak = report.workers_max = 1;
  count_workers(report);
  report.threads = threads();
  handler_->annotate(report);
  return report;
}

// A source that sleeps in its own code is waiting for input, so that time counts as idle.
Sample SourceNode::sample(TimePoint now, Duration /*interval*/) {
  sampled_last_ = finished();
  Sample sample;
  sample.time = to_worker_time(meter_.read(now, false));
  sample.interval = sample.time.busy();
  sample.time.idle += std::exchange(sample.time.blocked, 0);
  sample.overflowing = !sampled_last_;  // A source always has more to do until it ends.
  return sample;
}

}  // namespace seda::detail
