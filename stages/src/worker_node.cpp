#include "worker_node.hpp"

#include <algorithm>
#include <utility>

#include "option_checks.hpp"
#include "seda/stages/errors.hpp"

namespace seda::detail {

using scheduler::Outcome;
using scheduler::Pace;
using scheduler::Pool;
using scheduler::Queue;
using scheduler::Run;

namespace {

Workers bounds_of(Mode mode, Workers workers) { return has_one_worker(mode) ? 1 : workers; }

// A sender that waited for room would only move the delay upstream.
QueueOptions queue_options_of(const StageOptions& options) {
  QueueOptions queue = options.queue;
  if (options.latency_target && queue.when_full == WhenFull::block) {
    queue.when_full = WhenFull::reject;
  }
  return queue;
}

}  // namespace

WorkerNode::WorkerNode(StagePlan plan, Host& host)
    : Node{plan, host},
      mode_{plan.mode},
      options_{std::move(plan.options)},
      handler_{std::move(plan.handler)},
      faults_{plan.name, plan.event_type, host},
      queue_{std::make_shared<Queue>(Queue::Setup{
          .options = queue_options_of(options_),
          .layout = plan.event_type.layout,
          .edges = static_cast<int>(plan.inputs.size()),
          .limits_admission = options_.latency_target.has_value(),
          .whole_runs = handler_->takes_whole_runs(),
          .rejecter = [this](Run run) { reject(std::move(run)); },
      })},
      unflushed_{handler_->has_flush()},
      pool_{*queue_,
            {
                .name = plan.name,
                .min = bounds_of(mode_, options_.workers).min,
                .max = bounds_of(mode_, options_.workers).max,
                .idle_timeout = options_.idle_timeout,
                .work = [this](Pool::Worker& worker) { work(worker); },
                .on_wake =
                    [this, &host] {
                      woken_ = true;
                      host.on_activity();
                    },
            }} {
  if (options_.rate) {
    pacer_.emplace(*options_.rate);
  }
  if (mode_ == Mode::ordered) {
    reorder_.emplace(scheduler::capacity_of(options_.queue));
  }
}

void WorkerNode::start() { pool_.start(); }

void WorkerNode::join() {
  pool_.dismiss();
  pool_.join();
}

void WorkerNode::set_workers(Workers workers) {
  check_workers(name(), mode_, workers);
  const Workers bounds = bounds_of(mode_, workers);
  pool_.set_bounds(bounds.min, bounds.max);
}

// The worker loop.
void WorkerNode::work(Pool::Worker& worker) {
  host().enter_thread();
  Lane lane{faults_, outputs(), worker.downstream(), stop_.get_token()};
  Reorder::Turn turn{lane.emitter(), worker.downstream()};
  std::int64_t handled = 0;
  do {
    while (claim_in_time(lane, worker)) {
      handle_run(lane, turn, worker);
      handled += lane.claim().size();
    }
    queue_->end_claim(lane.claim());
    if (queue_->finish()) {
      last_call(lane);
    }
  } while (worker.rest(std::exchange(handled, 0)));
}

// A run that was taken back may be the one that all the other workers of an ordered stage are
// waiting for, so it gets a worker even if the pool has shrunk.
bool WorkerNode::may_claim() {
  return !queue_->parking().over_limit() || (reorder_ && queue_->holds_returned_runs());
}

bool WorkerNode::claim_in_time(Lane& lane, Pool::Worker& worker) {
  constexpr Duration longest_nap = std::chrono::milliseconds{10};  // So that a stop is noticed.
  if (!pacer_) {
    return may_claim() && queue_->claim(lane.claim());
  }
  bool claimed = false;
  while (!claimed && may_claim() && queue_->has_unclaimed()) {
    const Duration wait = pacer_->admit(Clock::now(), [&](std::int64_t most) {
      claimed = queue_->claim(lane.claim(), most);
      return claimed ? lane.claim().size() : 0;
    });
    if (wait > Duration{}) {
      queue_->end_claim(lane.claim());
      worker.nap(std::min(wait, longest_nap));
    }
  }
  return claimed;
}

void WorkerNode::handle_run(Lane& lane, Reorder::Turn& turn, Pool::Worker& worker) {
  const scheduler::Stopwatch& blocked = worker.downstream();
  scheduler::Claim& claim = lane.claim();
  lane.emitter().set_pace(queue_->slow() ? Pace::prompt : Pace::by_run);
  if (reorder_) {
    reorder_->begin(turn, claim.sequence());
  }
  const Duration blocked_before = blocked.total(claim.made());
  handler_->run(lane);
  const TimePoint now = Clock::now();
  const Duration cost = now - claim.made() - (blocked.total(now) - blocked_before);
  claim.set_cost(cost);
  queue_->observe(claim.size(), cost);
  if (reorder_) {
    reorder_->end(turn, claim.sequence(), claim.size());
  } else {
    lane.emitter().flush();
  }
  worker.end_run(now);
}

void WorkerNode::last_call(Lane& lane) {
  lane.emitter().set_pace(Pace::prompt);
  try {
    handler_->flush(lane);
  } catch (const OutputClosed&) {
    host().on_output_closed();
  } catch (...) {
    faults_.report_fatal(describe(std::current_exception()));
  }
  lane.emitter().flush();
  faults_.log_remainder();
  unflushed_ = false;
  pool_.dismiss();
  finish();
}

bool WorkerNode::running() { return unflushed_ || queue_->status().in_flight > 0; }

void WorkerNode::reject(Run run) {
  const std::lock_guard lock{rejects_mutex_};
  if (!rejects_) {
    rejects_.emplace(outputs(), rejects_blocked_).set_pace(Pace::by_run);
  }
  faults_.report(*rejects_, Outcome::failed,
                 options_.latency_target ? "rejected: it would wait longer than latency_target"
                                         : "rejected: the queue is full",
                 run);
}

Emitter& WorkerNode::leftovers() {
  if (!leftovers_) {
    leftovers_.emplace(outputs(), never_blocked_).set_pace(Pace::unhurried);
  }
  return *leftovers_;
}

void WorkerNode::give_up_order() {
  if (reorder_) {
    reorder_->dissolve(leftovers());
  }
}

void WorkerNode::sweep(Outcome outcome) {
  // Waiting for the last sweep to be taken keeps the senders held back, and so memory bounded.
  if (!std::ranges::all_of(leftovers().failed().outboxes(), &scheduler::Outbox::empty)) {
    return;
  }
  const bool to_failed = outcome != Outcome::dropped && leftovers().failed().has_readers();
  const char* const reason = outcome == Outcome::abandoned ? "abandoned: the stop ran out of time"
                                                           : "a later stage has failed for good";
  constexpr std::int64_t most_passed_on =
      4096;  // So that the supervisor soon sees the clock again.
  queue_->sweep(outcome, to_failed ? most_passed_on : QueueOptions::capacity_limit, [&](Run run) {
    if (to_failed) {
      faults_.report(leftovers(), outcome, reason, run);
    }
  });
}

bool WorkerNode::swept_clean() {
  const Queue::Status status = queue_->status();
  return queue_->closed() && status.waiting.events == 0 && !status.senders_waiting;
}

void WorkerNode::write_off() {
  pool_.dismiss();
  give_up_order();
  queue_->write_off();
  finish();
}

Pulse WorkerNode::pulse() const {
  const scheduler::Parking& parking = queue_->parking();
  if (queue_->has_unclaimed()) {
    return parking.awake() >= parking.limit() ? Pulse::behind : Pulse::busy;
  }
  return woken_ || parking.awake() > 0 ? Pulse::busy : Pulse::idle;
}

Sample WorkerNode::sample(TimePoint now, Duration interval) {
  woken_ = false;
  if (queue_->parking().awake() > 0) {
    woken_ = true;
  }
  Sample sample = sampler_.take(*queue_, pool_, now, interval);
  sample.paced = pacer_.has_value();
  return sample;
}

StageReport WorkerNode::report() {
  StageReport report;
  report.unhandled = faults_.unhandled();
  const Queue::Status status = queue_->status();
  report.received = status.received;
  report.completed = status.tally.completed;
  report.failed = status.tally.failed;
  report.dropped = status.tally.dropped;
  report.abandoned = status.tally.abandoned;
  report.held = status.received - status.tally.total();
  report.queued = static_cast<std::uint64_t>(status.waiting.events);
  report.emitted = emitted();
  const Pool::Status threads = pool_.status();
  report.workers = threads.size;
  report.workers_peak = threads.peak;
  report.threads = threads.threads;
  report.wait_p50 = queue_->wait_quantile(0.5);
  report.wait_p99 = queue_->wait_quantile(0.99);
  return report;
}

}  // namespace seda::detail
