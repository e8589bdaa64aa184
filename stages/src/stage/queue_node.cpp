#include "queue_node.hpp"

#include <algorithm>
#include <utility>

#include "seda/stages/detail/option_checks.hpp"

namespace seda::detail {

using scheduler::Backlog;
using scheduler::Outcome;
using scheduler::Pace;
using scheduler::Queue;
using scheduler::Run;

namespace {

// With a latency target the queue rejects, since a sender that waited for room would only move the
// delay upstream.
QueueOptions queue_options_of(const StageOptions& options) {
  QueueOptions queue = options.queue;
  if (options.latency_target && queue.when_full == WhenFull::block) {
    queue.when_full = WhenFull::reject;
  }
  return queue;
}

Backlog::Setup backlog_setup_of(const Discipline& discipline, const HandlerTraits& handler,
                                const StageOptions& options, const scheduler::RunningClock& clock) {
  Backlog::Setup setup{.in_turn = discipline.has_one_worker() && !discipline.rank, .clock = &clock};
  if (discipline.key) {
    setup.selector = scheduler::by_key(discipline.key, handler.batched);
  } else if (discipline.rank) {
    setup.selector = scheduler::by_rank(discipline.rank);
  }
  if (options.batch.size > 0) {
    // Half, so that the queue has room for more while the batch waits.
    const std::int64_t bytes = (scheduler::capacity_of(options.queue).bytes + 1) / 2;
    setup.batching = {scheduler::Amount{static_cast<std::int64_t>(options.batch.size), bytes},
                      options.batch.wait};
  } else if (handler.batched) {
    setup.batching = Backlog::Batching{};
  }
  return setup;
}

}  // namespace

QueueNode::QueueNode(StagePlan& plan, PipelineContext& pipeline)
    : Node{plan, pipeline},
      discipline_{std::move(plan.discipline)},
      options_{std::move(plan.options)},
      handler_{std::move(plan.handler)},
      failure_reporter_{plan.name, plan.event_type, pipeline},
      queue_{std::make_shared<Queue>(Queue::Setup{
          .options = queue_options_of(options_),
          .layout = plan.event_type.layout,
          .edges = static_cast<int>(plan.inputs.size()),
          .limits_admission = options_.latency_target.has_value(),
          .backlog = backlog_setup_of(discipline_, handler_->traits(), options_, pipeline.clock()),
          .rejecter = [this](Run run) { reject(std::move(run)); },
      })},
      stage_{discipline_,       options_,        handler_->traits().batched, outputs(), *queue_,
             failure_reporter_, pipeline.clock()},
      weight_{options_.weight},
      unflushed_{handler_->traits().has_flush || handler_->traits().per_worker} {
  stage_.pacer.set_rate(options_.rate.value_or(no_rate_limit));
  stage_.timeout = options_.timeout.value_or(no_timeout);
  if (options_.breaker) {
    stage_.gate.emplace(*options_.breaker, *queue_);
  }
}

std::size_t QueueNode::check(const StageTuning& tuning) {
  StageOptions tuned = options_;
  tuned.workers = tuning.workers.value_or(tuned.workers);
  tuned.in_flight = tuning.in_flight.value_or(tuned.in_flight);
  tuned.weight = tuning.weight.value_or(tuned.weight);
  tuned.rate = tuning.rate;
  tuned.timeout = tuning.timeout;
  check_options(name(), discipline_, handler_->traits(), tuned);
  return tuning.workers ? least_threads_with(*tuning.workers) : least_threads();
}

void QueueNode::tune(const StageTuning& tuning) {
  weight_ = tuning.weight.value_or(weight());
  stage_.pacer.set_rate(tuning.rate.value_or(rate()));
  stage_.timeout = tuning.timeout.value_or(timeout());
}

bool QueueNode::running() { return unflushed_ || queue_->status().in_flight > 0; }

void QueueNode::flush(Handler& handler, WorkerContext& context) {
  context.emitter().set_pace(Pace::prompt);
  try {
    handler.flush(context);
  } catch (...) {
    failure_reporter_.report_outside_event(std::current_exception());
  }
  context.emitter().flush();
}

void QueueNode::close_down() {
  failure_reporter_.log_remainder();
  unflushed_ = false;
  dismiss();
  finish();
}

void QueueNode::reject(Run run) {
  const std::scoped_lock lock{rejects_mutex_};
  if (!rejects_) {
    rejects_.emplace(outputs(), rejects_blocked_).set_pace(Pace::by_run);
  }
  const char* const reason = queue_->intake().limits_admission()
                                 ? "rejected: it would wait longer than latency_target"
                                 : "rejected: the queue is full";
  failure_reporter_.report(*rejects_, Outcome::failed,
                           {.stage = {}, .reason = reason, .cause = Cause::rejected}, run);
}

Emitter& QueueNode::supervisor_emitter() {
  if (!supervisor_emitter_) {
    supervisor_emitter_.emplace(outputs(), never_blocked_).set_pace(Pace::unhurried);
  }
  return *supervisor_emitter_;
}

void QueueNode::sweep(Outcome outcome) {
  // Until the readers of `failed` have taken the last sweep, the senders stay held back. That
  // bounds the memory.
  if (!std::ranges::all_of(supervisor_emitter().failed().outboxes(), &scheduler::Outbox::empty)) {
    return;
  }
  const bool to_failed = outcome != Outcome::dropped && supervisor_emitter().failed().has_readers();
  const Fault fault{.stage = {},
                    .reason = outcome == Outcome::abandoned ? "abandoned: the stop ran out of time"
                                                            : "a later stage has failed for good",
                    .cause = Cause::stopped};
  constexpr std::int64_t most_passed_on = 4096;  // They wait in memory for the readers of `failed`.
  queue_->sweep(outcome, to_failed ? most_passed_on : QueueOptions::capacity_limit, [&](Run run) {
    run.set_outcome(Outcome::abandoned);  // Senders hear `abandoned`, whatever `outcome` is.
    if (to_failed) {
      failure_reporter_.report(supervisor_emitter(), outcome, fault, run);
    }
    on_swept(run);
  });
}

bool QueueNode::has_event_older_than(Duration age) {
  const TimePoint since = queue_->waiting_since();
  return (since != never && Clock::now() - since - age >= options_.batch.wait) ||
         queue_->status().oldest_claim >= age;
}

bool QueueNode::swept_clean() {
  const Queue::Status status = queue_->status();
  return queue_->closed() && status.waiting.events == 0 && !status.senders_waiting;
}

void QueueNode::write_off() {
  dismiss();
  give_up_order();
  queue_->write_off();
  finish();
}

void QueueNode::note_activity() {
  woken_ = true;
  pipeline().on_activity();
}

WorkState QueueNode::work_state() const {
  const scheduler::Parking& parking = queue_->parking();
  if (queue_->has_claimable()) {
    return parking.awake() >= parking.limit() ? WorkState::behind : WorkState::busy;
  }
  const bool pending =
      queue_->has_waiting() || parking.awake() > 0 || (stage_.gate && stage_.gate->cooling());
  return woken_ || (pending && !finished()) ? WorkState::busy : WorkState::idle;
}

void QueueNode::supervise(TimePoint now) {
  if (stage_.gate) {
    stage_.gate->advance(now);
  }
}

bool QueueNode::awaits_keys() const { return discipline_.key && queue_->all_are_delayed(); }

bool QueueNode::awaits_retries() const { return !discipline_.key && queue_->all_are_delayed(); }

Sample QueueNode::sample_queue(Duration interval) {
  woken_ = false;
  if (queue_->parking().awake() > 0 && !finished()) {
    woken_ = true;
  }
  Sample sample = sampler_.take(*queue_, stage_.cancelled, interval);
  sample.paced = stage_.pacer.active();
  sample.breaker_open = stage_.gate && !stage_.gate->closed();
  sample.awaits_keys = awaits_keys();
  sample.awaits_retries = awaits_retries();
  sample.ordered = discipline_.mode == Mode::ordered;
  return sample;
}

StageReport QueueNode::report() {
  StageReport report;
  report.unhandled = failure_reporter_.unhandled();
  report.cancelled = stage_.cancelled;
  const Queue::Status status = queue_->status();
  report.received = status.received;
  report.completed = status.tally.completed;
  report.failed = status.tally.failed;
  report.dropped = status.tally.dropped;
  report.abandoned = status.tally.abandoned;
  report.deferred = status.tally.deferred;
  report.held = status.received - status.tally.total();
  report.queued = static_cast<std::uint64_t>(status.waiting.events);
  report.emitted = emitted();
  report.retried = status.postponements;
  report.timed_out = stage_.timed_out;
  report.oldest_in_flight = status.oldest_claim;
  report.queued_bytes = static_cast<std::uint64_t>(status.waiting.bytes);
  report.awaits_keys = awaits_keys();
  report.awaits_retries = awaits_retries();
  report.rejected = status.turned_away.failed;
  report.queue = queue_->options();
  const Backlog::Times times = queue_->times();
  report.wait = times.wait;
  report.wait_p50 = times.wait_p50;
  report.wait_p99 = times.wait_p99;
  report.service = times.service;
  return report;
}

}  // namespace seda::detail
