#include "worker_node.hpp"

#include <algorithm>
#include <limits>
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
          .in_turn = has_one_worker(mode_),
          .rejecter = [this](Run run) { reject(std::move(run)); },
      })},
      place_{*handler_, options_, outputs(), *queue_, faults_},
      unflushed_{handler_->has_flush()},
      pool_{*queue_,
            {
                .name = plan.name,
                .min = bounds_of(mode_, options_.workers).min,
                .max = bounds_of(mode_, options_.workers).max,
                .idle_timeout = options_.idle_timeout,
                .work = [this](Pool::Thread& thread) { work(thread); },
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
    place_.reorder.emplace(scheduler::capacity_of(options_.queue));
  }
  if (options_.breaker) {
    place_.gate.emplace(*options_.breaker, *queue_);
  }
  if (options_.timeout) {
    watchdog_.emplace(
        Watchdog::Setup{.name = name(),
                        .timeout = *options_.timeout,
                        .patience = host.shutdown_timeout(),
                        .max_stuck = has_one_worker(mode_) ? 1 : options_.max_stuck,
                        .keeps_threads = mode_ == Mode::dedicated,
                        .has_flush = handler_->has_flush(),
                        .enter_thread = [&host] { host.enter_thread(); },
                        .stand_in = [this](auto& blocked) { return stand_in(blocked); }},
        *queue_, pool_);
  }
}

void WorkerNode::start() { pool_.start(); }

void WorkerNode::join() {
  pool_.dismiss();
  pool_.join();
  if (watchdog_) {
    watchdog_->join();
  }
}

void WorkerNode::set_workers(Workers workers) {
  check_workers(name(), mode_, workers);
  const Workers bounds = bounds_of(mode_, workers);
  pool_.set_bounds(bounds.min, bounds.max);
}

// The worker loop.
void WorkerNode::work(Pool::Thread& thread) {
  host().enter_thread();
  Worker worker{place_, thread.downstream()};
  std::optional<Watchdog::Watch> watch;
  if (watchdog_) {
    watch.emplace(*watchdog_, worker, thread);
  }
  std::int64_t handled = 0;
  do {
    while (const std::int64_t claimed = claim_in_time(worker, thread)) {
      handled += claimed;
      if (const auto ended = worker.handle_run()) {
        thread.end_run(*ended);
      } else if (!watch || !watch->come_back()) {
        return;
      }
    }
    worker.end_claim();
    if (swept_) {
      worker.pass_over_skipped();
    }
    if (queue_->finish()) {
      last_call(worker, true);
    }
  } while (thread.rest(std::exchange(handled, 0)));
}

// The event that all the others of an ordered stage wait for gets a worker, whatever the size.
bool WorkerNode::may_claim() { return !queue_->parking().over_limit() || head_is_waiting(); }

bool WorkerNode::head_is_waiting() {
  if (!place_.reorder) {
    return false;
  }
  const auto oldest = queue_->oldest_returned();
  return oldest && place_.reorder->is_head(*oldest);
}

std::int64_t WorkerNode::claim_in_time(Worker& worker, Pool::Thread& thread) {
  constexpr Duration longest_nap = std::chrono::milliseconds{10};  // So that a stop is noticed.
  if (!pacer_) {
    return may_claim() ? worker.claim(std::numeric_limits<std::int64_t>::max()) : 0;
  }
  std::int64_t claimed = 0;
  while (claimed == 0 && may_claim() && queue_->has_claimable()) {
    const Duration wait = pacer_->admit(
        Clock::now(), [&](std::int64_t most) { return claimed = worker.claim(most); });
    if (wait > Duration{}) {
      worker.end_claim();
      thread.nap(std::min(wait, longest_nap));
    }
  }
  return claimed;
}

// Does what is left of a worker's job while the stage is halted. It never calls the handler.
bool WorkerNode::stand_in(scheduler::Stopwatch& blocked) {
  if (!watchdog_ || queue_->parking().dismissed()) {
    return false;
  }
  Worker worker{place_, blocked};
  if (watchdog_->given_up()) {
    queue_->add_holds(1);
    while (watchdog_->given_up() && may_refuse() &&
           queue_->claim_past_bars(worker.lane().claim())) {
      worker.refuse_run("the stage's workers are stuck");
    }
    worker.end_claim();
    queue_->add_holds(-1);
  }
  if ((!handler_->has_flush() || watchdog_->given_up()) && queue_->finish()) {
    last_call(worker, false);
  }
  return true;
}

// The stand-in must not wait for an event that may come back, since only it could claim that.
bool WorkerNode::may_refuse() {
  queue_->end_postponements();
  return !place_.reorder || head_is_waiting() || queue_->status().in_flight == 0;
}

// A flush must have the handler to itself.
void WorkerNode::last_call(Worker& worker, bool may_flush) {
  worker.pass_over_skipped();
  if (may_flush && (!watchdog_ || watchdog_->stuck() == 0)) {
    worker.flush();
  } else {
    flush_skipped_ = handler_->has_flush();
  }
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
  if (place_.reorder) {
    place_.reorder->dissolve(leftovers());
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
    swept_ = true;
    if (place_.reorder && place_.reorder->skip(run.sequence(), run.size())) {
      pool_.call_extra_worker();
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
  if (queue_->has_claimable()) {
    return parking.awake() >= parking.limit() ? Pulse::behind : Pulse::busy;
  }
  const bool pending = queue_->has_waiting() || parking.awake() > 0 ||
                       (watchdog_ && watchdog_->alert()) || (place_.gate && place_.gate->cooling());
  return woken_ || (pending && !finished()) ? Pulse::busy : Pulse::idle;
}

void WorkerNode::look_after(TimePoint now) {
  if (finished()) {
    return;
  }
  if (place_.gate) {
    place_.gate->advance(now);
  }
  if (watchdog_) {
    watchdog_->look(now);
  }
  if ((options_.retry || watchdog_ || place_.gate) && head_is_waiting()) {
    help_head();
  }
}

// The workers of an ordered stage, and a breaker's trial, may be waiting for an event that has come
// back to the queue.
void WorkerNode::help_head() {
  const auto waiting = static_cast<std::int64_t>(pool_.meter().blocked_downstream());
  if (waiting > 0 && place_.gate && place_.gate->on_trial()) {
    place_.gate->call_off_trial();
  }
  const std::int64_t awake = queue_->parking().awake();
  const std::int64_t limit = queue_->parking().limit();
  if (queue_->has_claimable() && awake >= limit && awake - waiting < limit) {
    pool_.call_extra_worker();
  }
}

Sample WorkerNode::sample(TimePoint now, Duration interval) {
  woken_ = false;
  if (queue_->parking().awake() > 0 && !finished()) {
    woken_ = true;
  }
  Sample sample = sampler_.take(*queue_, pool_, now, interval);
  sample.paced = pacer_.has_value();
  sample.breaker_open = place_.gate && !place_.gate->closed();
  sample.halted = watchdog_ && watchdog_->halted();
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
  report.retried = status.postponements;
  report.timed_out = place_.timed_out;
  report.stuck_workers = watchdog_ ? watchdog_->stuck() : 0;
  report.stuck = flush_skipped_;
  report.oldest_in_flight = status.oldest_claim;
  const Pool::Status threads = pool_.status();
  report.workers = threads.size;
  report.workers_peak = threads.peak;
  report.threads = threads.threads;
  report.wait_p50 = queue_->wait_quantile(0.5);
  report.wait_p99 = queue_->wait_quantile(0.99);
  return report;
}

}  // namespace seda::detail
