#include "worker_node.hpp"

#include <algorithm>
#include <utility>

#include "option_checks.hpp"

namespace seda::detail {

using scheduler::Outcome;
using scheduler::Pace;
using scheduler::Pool;
using scheduler::Queue;
using scheduler::Run;

namespace {

Workers bounds_of(Mode mode, Workers workers) { return has_one_worker(mode) ? 1 : workers; }

}  // namespace

WorkerNode::WorkerNode(StagePlan plan, Host& host)
    : Node{plan, host},
      mode_{plan.mode},
      options_{std::move(plan.options)},
      handler_{std::move(plan.handler)},
      faults_{plan.name, plan.event_type, host},
      queue_{std::make_shared<Queue>(Queue::Setup{
          .options = options_.queue,
          .layout = plan.event_type.layout,
          .edges = static_cast<int>(plan.inputs.size()),
          .whole_runs = handler_->takes_whole_runs(),
          .rejecter = [this](Run run) { reject(std::move(run)); },
      })},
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
    bool needed = false;
    while ((needed || !queue_->parking().over_limit()) && queue_->claim(lane.claim())) {
      needed = handle_run(lane, turn, worker.downstream());
      handled += lane.claim().size();
    }
    queue_->end_claim(lane.claim());
    if (queue_->finish()) {
      last_call(lane);
    }
  } while (worker.rest(std::exchange(handled, 0)));
}

bool WorkerNode::handle_run(Lane& lane, Reorder::Turn& turn, const scheduler::Stopwatch& blocked) {
  const scheduler::Claim& claim = lane.claim();
  lane.emitter().set_pace(queue_->slow() ? Pace::prompt : Pace::by_run);
  if (reorder_) {
    reorder_->begin(turn, claim.sequence());
  }
  const Duration blocked_before = blocked.total(claim.made());
  handler_->run(lane);
  const TimePoint now = Clock::now();
  queue_->observe(claim.size(), now - claim.made() - (blocked.total(now) - blocked_before));
  if (reorder_) {
    return reorder_->end(turn, claim.sequence(), claim.size());
  }
  lane.emitter().flush();
  return false;
}

void WorkerNode::last_call(Lane& lane) {
  flushing_ = true;
  lane.emitter().set_pace(Pace::prompt);
  try {
    handler_->flush(lane);
  } catch (...) {
    faults_.report_fatal(describe(std::current_exception()));
  }
  lane.emitter().flush();
  faults_.log_remainder();
  flushing_ = false;
  pool_.dismiss();
  finish();
}

bool WorkerNode::running() { return flushing_ || queue_->status().in_flight > 0; }

void WorkerNode::reject(Run run) {
  const std::lock_guard lock{rejects_mutex_};
  if (!rejects_) {
    rejects_.emplace(outputs(), rejects_blocked_).set_pace(Pace::by_run);
  }
  faults_.report(*rejects_, Outcome::failed, "rejected: the queue is full", run);
}

void WorkerNode::abandon(const Run& run) {
  faults_.report(leftovers(), Outcome::abandoned, "abandoned: the stop ran out of time", run);
}

Emitter& WorkerNode::leftovers() {
  if (!leftovers_) {
    leftovers_.emplace(outputs(), never_blocked_).set_pace(Pace::unhurried);
  }
  return *leftovers_;
}

void WorkerNode::interrupt() {
  if (reorder_) {
    reorder_->dissolve(leftovers());
  }
  stop_.request_stop();
}

void WorkerNode::sweep() {
  // Waiting for the last sweep to be taken keeps the senders held back, and so memory bounded.
  if (std::ranges::all_of(leftovers().failed().outboxes(), &scheduler::Outbox::empty)) {
    queue_->sweep([this](Run run) { abandon(run); });
  }
}

void WorkerNode::write_off() {
  pool_.dismiss();
  interrupt();
  queue_->write_off([this](Run run) { abandon(run); });
  faults_.log_remainder();
  finish();
}

std::optional<Sample> WorkerNode::sample(TimePoint now, Duration interval) {
  const bool awake = queue_->parking().awake() > 0;
  if (!woken_.exchange(awake) && !awake) {
    return std::nullopt;
  }
  return sampler_.take(*queue_, pool_, now, interval);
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
