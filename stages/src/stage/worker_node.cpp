#include "worker_node.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <utility>

#include "seda/stages/text.hpp"

namespace seda::detail {

using scheduler::Pool;

namespace {

constexpr std::int64_t any_number = std::numeric_limits<std::int64_t>::max();

Workers bounds_of(const Discipline& discipline, Workers workers) {
  return discipline.has_one_worker() ? 1 : workers;
}

}  // namespace

WorkerNode::WorkerNode(StagePlan& plan, PipelineContext& pipeline)
    : QueueNode{plan, pipeline},
      reorder_{stage().discipline.mode == Mode::ordered
                   ? std::make_unique<Reorder>(scheduler::capacity_of(options().queue))
                   : nullptr},
      watchdog_{{.name = name(),
                 .max_stuck = stage().discipline.has_one_worker() ? 1 : options().max_stuck,
                 .keeps_threads = stage().discipline.mode == Mode::dedicated,
                 .has_flush = handler().traits().has_flush,
                 .stand_in = [this](auto& blocked) { return stand_in(blocked); }},
                pipeline,
                stage(),
                pool_},
      pool_{*queue(),
            {
                .name = name(),
                .min = bounds_of(stage().discipline, options().workers).min,
                .max = bounds_of(stage().discipline, options().workers).max,
                .idle_timeout = options().idle_timeout,
                .work = [this](Thread& thread) { work(thread); },
                .on_wake = [this] { note_activity(); },
            }} {
  if (handler().traits().per_worker) {
    worker_handlers_.emplace(handler(), stage().failure_reporter,
                             [this] { return watchdog_.stuck(); });
  }
}

void WorkerNode::start() {
  pool_.start();
  try {
    if (worker_handlers_) {
      worker_handlers_->await_start(least_threads());
    }
  } catch (...) {
    std::throw_with_nested(std::runtime_error{std::format(
        "stage '{}': its factory failed: {}", name(), describe(std::current_exception()))});
  }
}

void WorkerNode::join() {
  pool_.dismiss();
  pool_.join();
  watchdog_.join();
}

void WorkerNode::tune(const StageTuning& tuning) {
  QueueNode::tune(tuning);
  if (tuning.workers) {
    const Workers bounds = bounds_of(stage().discipline, *tuning.workers);
    pool_.set_bounds(bounds.min, bounds.max);
  }
}

void WorkerNode::work(Thread& thread) {
  pipeline().enter_thread();
  if (worker_handlers_) {
    work_with_own_handler(*worker_handlers_, thread);
  } else {
    Worker worker{stage(), handler(), reorder_.get(), thread.downstream()};
    serve(worker, thread);
  }
}

// A handler is flushed when its thread retires or the stage ends, but not if the stage is written
// off.
void WorkerNode::work_with_own_handler(PerWorkerHandlers& worker_handlers, Thread& thread) {
  std::unique_ptr<Handler> own = worker_handlers.make_handler(thread);
  if (!own) {
    short_of_threads_ = true;
    note_activity();
    return;
  }
  Worker worker{stage(), *own, reorder_.get(), thread.downstream()};
  serve(worker, thread);
  if (worker_handlers.may_flush(!queue()->parking().dismissed())) {
    flush(*own, worker.context());
  }
  own = nullptr;
  if (worker_handlers.leave()) {
    close_down();
  }
}

// The worker loop.
void WorkerNode::serve(Worker& worker, Thread& thread) {
  Watchdog::Watch watch{watchdog_, worker, thread};
  thread.enter();
  std::int64_t handled = 0;
  do {
    while (const std::int64_t claimed = claim_at_rate(worker, thread)) {
      handled += claimed;
      if (const auto ended = worker.handle_run()) {
        thread.end_run(*ended);
      } else if (!watch.note_return()) {
        return;
      }
    }
    worker.end_claim();
    if (swept_) {
      worker.pass_over_skipped();
    }
    if (stage().queue.finish()) {
      end_stage(worker, true);
    }
  } while (thread.rest(std::exchange(handled, 0), worker.context().claim().traced()));
}

// All the events of an ordered stage wait for the head, so the head gets a worker whatever the
// pool's size.
bool WorkerNode::may_claim() { return !queue()->parking().over_limit() || head_is_waiting(); }

bool WorkerNode::head_is_waiting() {
  const auto oldest = reorder_ ? queue()->oldest_returned() : std::nullopt;
  return oldest && reorder_->is_head(*oldest);
}

std::int64_t WorkerNode::claim_at_rate(Worker& worker, Thread& thread) {
  constexpr Duration longest_nap = std::chrono::milliseconds{10};  // So that a stop is noticed.
  if (!stage().pacer.active()) {
    return may_claim() ? worker.claim(any_number) : 0;
  }
  worker.end_claim();
  std::int64_t claimed = 0;
  while (claimed == 0 && may_claim() && queue()->has_claimable()) {
    const Duration wait = stage().pacer.admit(Clock::now(), [&](std::int64_t most) {
      return claimed = worker.claim(options().batch.size > 0 ? any_number : most);
    });
    if (wait > Duration{}) {
      thread.nap(std::min(wait, longest_nap));
    }
  }
  return claimed;
}

// Does the workers' duties while the stage is halted: fails the waiting events once the watchdog
// has given up, and ends the stage. Never calls the handler.
bool WorkerNode::stand_in(scheduler::Stopwatch& blocked) {
  if (queue()->parking().dismissed()) {
    return false;
  }
  Worker worker{stage(), handler(), reorder_.get(), blocked};
  if (watchdog_.given_up()) {
    const Fault fault{
        .stage = {}, .reason = "the stage's workers are stuck", .cause = Cause::timeout};
    scheduler::Queue::PauseToken finishing{*queue(), scheduler::Queue::PauseToken::To::finishing};
    finishing.set(true);
    // If a stage's only worker returned meanwhile, it would overtake the events that are taken back
    // from this claim.
    scheduler::Queue::PauseToken claims{*queue(), scheduler::Queue::PauseToken::To::claims};
    claims.set(stage().discipline.has_one_worker());
    while (watchdog_.given_up() && may_refuse() && worker.refuse_next_run(fault)) {
    }
    worker.end_claim();
    claims.set(false);
    finishing.set(false);
  }
  if ((!handler().traits().has_flush || watchdog_.given_up()) && queue()->finish()) {
    end_stage(worker, false);
  }
  return true;
}

// In an ordered stage the stand-in must not wait behind an event that may come back to the queue,
// since no other thread could claim that event.
bool WorkerNode::may_refuse() {
  queue()->end_postponements();
  return !reorder_ || head_is_waiting() || queue()->status().in_flight == 0;
}

// Ends the stage after its last event. A flush must have the handler to itself, so a shared handler
// is not flushed while a worker is stuck.
void WorkerNode::end_stage(Worker& worker, bool may_flush) {
  worker.pass_over_skipped();
  const bool all_back = may_flush && watchdog_.stuck() == 0;
  flush_skipped_ = handler().traits().has_flush && !all_back;
  if (worker_handlers_) {
    const bool none_left = worker_handlers_->end();
    pool_.dismiss();
    if (!none_left) {
      return;  // The last worker to leave closes down.
    }
  } else if (all_back) {
    flush(handler(), worker.context());
  }
  close_down();
}

void WorkerNode::overtake_slow_events() {
  if (reorder_) {
    reorder_->overtake(supervisor_emitter(), [this] { overtaken_.set(true); });
  }
}

void WorkerNode::give_up_order() {
  if (reorder_) {
    reorder_->give_up_order(supervisor_emitter());
    overtaken_.set(false);
  }
}

void WorkerNode::on_swept(const scheduler::Run& run) {
  swept_ = true;
  if (reorder_ && reorder_->skip(run.sequence(), run.size())) {
    pool_.call_extra_worker();
  }
}

WorkState WorkerNode::work_state() const {
  const bool needs_checks = (watchdog_.needs_checks() || short_of_threads_) && !finished();
  return std::max(QueueNode::work_state(), needs_checks ? WorkState::busy : WorkState::idle);
}

void WorkerNode::supervise(TimePoint now) {
  if (finished()) {
    return;
  }
  QueueNode::supervise(now);
  watchdog_.check();
  if (short_of_threads_.exchange(false) && !pool_.replenish()) {
    short_of_threads_ = true;
  }
  if ((options().retry || watchdog_.armed() || stage().gate) && head_is_waiting()) {
    help_oldest_event();
  }
}

// The workers of an ordered stage, and a breaker's trial, may be waiting for an event that has come
// back to the queue.
void WorkerNode::help_oldest_event() {
  const auto waiting = static_cast<std::int64_t>(pool_.meter().blocked_downstream());
  if (auto& gate = stage().gate; waiting > 0 && gate && gate->on_trial()) {
    gate->cancel_trial();
  }
  const std::int64_t awake = queue()->parking().awake();
  const std::int64_t limit = queue()->parking().limit();
  if (queue()->has_claimable() && awake >= limit && awake - waiting < limit) {
    pool_.call_extra_worker();
  }
}

Sample WorkerNode::sample(TimePoint now, Duration interval) {
  Sample sample = sample_queue(interval);
  const Pool::Status threads = pool_.status();
  sample.time = to_worker_time(pool_.meter().read(now, sample.backlog > 0 || sample.overflowing));
  sample.workers = threads.size;
  sample.threads = threads.threads;
  sample.min_workers = threads.min;
  sample.max_workers = threads.max;
  sample.halted = watchdog_.halted();
  return sample;
}

StageReport WorkerNode::report() {
  StageReport report = QueueNode::report();
  report.workers_stuck = watchdog_.stuck();
  report.stuck = flush_skipped_;
  const Pool::Status threads = pool_.status();
  report.workers = threads.size;
  report.workers_peak = threads.peak;
  report.workers_max = threads.max;
  report.threads = threads.threads;
  count_workers(report);
  return report;
}

}  // namespace seda::detail
