#include "source_node.hpp"

#include "sampler.hpp"
#include "seda/scheduler/thread.hpp"

namespace seda::detail {

SourceNode::SourceNode(StagePlan plan, Host& host)
    : Node{plan, host},
      handler_{std::move(plan.handler)},
      faults_{plan.name, plan.event_type, host} {}

void SourceNode::start() {
  thread_ = scheduler::start_thread(name(), [this] {
    go_.wait();
    if (running_) {
      run();
      running_ = false;
      finish();
    }
  });
}

void SourceNode::go() {
  running_ = true;
  go_.notify();
}

void SourceNode::run() {
  host().enter_thread();
  scheduler::TimeMeter::Member time{meter_};
  Lane lane{faults_, outputs(), time.downstream(), stop_.get_token()};
  try {
    handler_->run(lane);
  } catch (...) {
    faults_.report_fatal(describe(std::current_exception()));
  }
  lane.emitter().flush();
  faults_.log_remainder();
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
  report.completed = report.emitted = emitted();
  report.unhandled = faults_.unhandled();
  report.failed = faults_.unclaimed();
  report.received = report.completed + report.failed;
  report.workers = report.workers_peak = 1;
  report.threads = threads();
  return report;
}

// A source that is asleep in its own code is waiting for input, which is being idle.
Sample SourceNode::sample(TimePoint now, Duration /*interval*/) {
  sampled_last_ = finished();
  Sample sample;
  sample.time = to_worker_time(meter_.read(now, false));
  sample.interval = sample.time.busy();
  sample.time.idle += std::exchange(sample.time.blocked, 0);
  sample.overflowing = true;  // It always has more to do.
  return sample;
}

}  // namespace seda::detail
