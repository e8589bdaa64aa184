#include "async_node.hpp"

#include <algorithm>

#include "seda/controller/fading.hpp"
#include "seda/scheduler/os/cpu_count.hpp"
#include "seda/scheduler/os/thread.hpp"

namespace seda::detail {

AsyncNode::AsyncNode(StagePlan& plan, PipelineContext& pipeline)
    : QueueNode{plan, pipeline},
      io_{name(), handler(), stage().failure_reporter, pipeline},
      io_bounds_{stage().discipline.has_one_worker() ? 1 : options().workers},
      in_flight_{stage().discipline.has_one_worker() ? 1 : options().in_flight},
      cores_{scheduler::usable_cores()} {}

void AsyncNode::start() {
  dispatcher_ = std::make_unique<AsyncDispatcher>(stage(), io_, handler().traits().events_survive);
  resize(1);
  io_.grow_to(io_bounds_.min);
  thread_ = scheduler::start_thread(name(), [this] {
    pipeline().enter_thread();
    if (dispatcher_->run([this] { note_activity(); })) {
      flush(handler(), dispatcher_->context());
      close_down();
    }
    io_.stop();  // Only now, since a coroutine's frame must outlast the dispatcher's use of it.
  });
}

void AsyncNode::dismiss() {
  if (dispatcher_) {
    dispatcher_->dismiss();
  }
}

void AsyncNode::end_threads() {
  if (thread_.joinable()) {
    dispatcher_->dismiss();
    thread_.join();
  }
  io_.join();
  if (dispatcher_) {
    dispatcher_->drop_calls();
  }
}

void AsyncNode::give_up_order() { dispatcher_->give_up_order(); }

void AsyncNode::tune(const StageTuning& tuning) {
  QueueNode::tune(tuning);
  if (!stage().discipline.has_one_worker()) {
    const std::scoped_lock lock{mutex_};
    io_bounds_ = tuning.workers.value_or(io_bounds_);
    in_flight_ = tuning.in_flight.value_or(in_flight_);
  }
  resize(dispatcher_->window());
}

std::size_t AsyncNode::resize(std::size_t workers) {
  const std::scoped_lock lock{mutex_};
  const std::size_t window = std::clamp(workers, in_flight_.min, in_flight_.max);
  peak_ = std::max(peak_, window);
  dispatcher_->set_window(window);
  return window;
}

std::size_t AsyncNode::least_threads() {
  const std::scoped_lock lock{mutex_};
  return least_threads_with(io_bounds_);
}

WorkState AsyncNode::work_state() const {
  const bool in_flight = dispatcher_->load().calls > 0 && !finished();
  return std::max(QueueNode::work_state(), in_flight ? WorkState::busy : WorkState::idle);
}

// To the controller, each slot in the window is a worker.
Sample AsyncNode::sample(TimePoint now, Duration interval) {
  Sample sample = sample_queue(interval);
  const WorkerTime io = to_worker_time(io_.meter().read(now, sample.backlog > 0));
  size_io_pool(io, sample.interval);

  const auto [calls, out_of_turn] = dispatcher_->load();
  const Duration blocked = dispatcher_->blocked(now);
  const double held_up = std::clamp(
      to_seconds(blocked - std::exchange(blocked_, blocked)) / std::max(sample.interval, 1e-9), 0.0,
      1.0);
  const double busy = static_cast<double>(calls) * sample.interval;
  WorkerTime& time = sample.time;
  time.downstream = std::max(held_up * busy, static_cast<double>(out_of_turn) * sample.interval);
  time.on_cpu = io.on_cpu;
  time.awaiting_cpu = io.awaiting_cpu;
  time.blocked = std::max(0.0, busy - time.busy());

  const std::scoped_lock lock{mutex_};
  sample.workers = dispatcher_->window();
  time.idle = std::max(0.0, (static_cast<double>(sample.workers) * sample.interval) - time.busy());
  sample.threads = io_.size() + 1;
  sample.min_workers = in_flight_.min;
  sample.max_workers = in_flight_.max;
  sample.async = true;
  return sample;
}

// One core is left for the dispatcher.
void AsyncNode::size_io_pool(const WorkerTime& time, double seconds) {
  constexpr double memory_seconds = 0.1;
  const auto threads = static_cast<double>(io_.size());
  const controller::Fading fading{seconds, memory_seconds};
  fading.follow(io_load_, time.on_cpu / std::max(seconds, 1e-9));
  const bool wants_more = io_load_ > 0.8 * threads && threads + 2 <= cores_;
  std::unique_lock lock{mutex_};
  const std::size_t wanted =
      std::clamp(io_.size() + (wants_more ? 1 : 0), io_bounds_.min, io_bounds_.max);
  lock.unlock();
  try {
    io_.grow_to(wanted);
  } catch (const std::runtime_error&) {
    io_load_ = 0;  // This puts off the next try for a while.
  }
}

// An I/O thread has no run of its own, so it is given the age of the stage's oldest event.
std::vector<scheduler::Activity> AsyncNode::activities() {
  if (dispatcher_->load().calls == 0) {
    return {};
  }
  std::vector<scheduler::Activity> threads = io_.meter().activities();
  for (scheduler::Activity& thread : threads) {
    thread.time = queue()->status().oldest_claim;
  }
  return threads;
}

StageReport AsyncNode::report() {
  StageReport report = QueueNode::report();
  report.kind = StageKind::async;
  report.threads = threads();
  const auto [calls, out_of_turn] = dispatcher_->load();
  report.workers_downstream = std::min(calls, out_of_turn);
  report.workers_busy = calls - report.workers_downstream;
  const std::scoped_lock lock{mutex_};
  report.workers = dispatcher_->window();
  report.workers_peak = peak_;
  report.workers_max = in_flight_.max;
  return report;
}

}  // namespace seda::detail
