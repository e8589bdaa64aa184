#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "runtime/pipeline_context.hpp"
#include "seda/controller/sample.hpp"
#include "seda/scheduler/pool/activity.hpp"
#include "seda/scheduler/queue/queue.hpp"
#include "seda/stages/detail/blueprint.hpp"
#include "seda/stages/report.hpp"

namespace seda::detail {

// Whether a stage has work. It is cheaper to read than a sample.
enum class WorkState : std::uint8_t {
  idle,  // No work since the last sample.
  busy,
  behind,  // Events wait, and no worker is free.
};

// A stage of any kind in a running pipeline. Thread-safe once started, except where noted.
class Node {
 public:
  Node(const StagePlan& plan, PipelineContext& pipeline);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  // Before the start.
  void connect(std::size_t output, std::shared_ptr<scheduler::Queue> reader);

  // The three phases of a start, each run on every node before the next. start() gets the stage's
  // threads, or throws. open() opens an input, and go() lets a source run.
  virtual void start() {}
  virtual void open() {}
  virtual void go() {}

  // Called when a stop begins. Ends a source or an input.
  virtual void end_input() {}

  // See SourceEmit::resumable.
  [[nodiscard]] virtual bool is_resumable() const { return false; }

  // Fires SourceEmit::time_up, and so runs its callbacks.
  virtual void declare_time_up() {}

  // Whether this is a source that returned before any stop began.
  [[nodiscard]] virtual bool ran_to_its_end() const { return false; }

  // These come after the last step of a stop, or once every stage has finished. The leftovers are
  // the events and requests that have been counted but not yet destroyed or failed.
  [[nodiscard]] virtual std::size_t count_leftovers() { return 0; }
  virtual void discard_leftovers() {}
  virtual void join() {}

  // Whether every event has arrived, and none is left to sweep.
  [[nodiscard]] virtual bool swept_clean() { return true; }

  // Gives up on the stage's code. Its counts are final from here on.
  virtual void write_off() { finish(); }

  // The counts. The supervisor adds its own findings.
  [[nodiscard]] virtual StageReport report() = 0;

  // Adds to the report's `errors` and `unread`.
  virtual void report_missed_input(Report& /*report*/) {}

  [[nodiscard]] virtual std::vector<scheduler::Activity> activities() { return {}; }

  [[nodiscard]] virtual std::size_t least_threads() { return 0; }
  [[nodiscard]] virtual std::size_t threads() const { return 0; }

  // For the supervisor only. supervise() is called on each tick unless the stage is idle. A sample
  // covers the time since the previous one.
  [[nodiscard]] virtual WorkState work_state() const { return WorkState::idle; }
  virtual void supervise(TimePoint /*now*/) {}
  virtual Sample sample(TimePoint /*now*/, Duration /*interval*/) { return {}; }

  // Tells the readers that no more events will come. Only the first call counts.
  void finish();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& output_name(std::size_t output) const {
    return outputs_[output].name;
  }
  [[nodiscard]] bool is_failed_output(std::size_t output) const {
    return output + 1 == outputs_.size();
  }

  // A stage is broken once its handler has thrown FatalError or OutputClosed. Returns what then
  // becomes of its events.
  [[nodiscard]] virtual std::optional<scheduler::Outcome> broken() const { return std::nullopt; }

  // Whether a thread is in the user's code, though the stage has finished without it.
  [[nodiscard]] virtual bool has_stragglers() const { return false; }

  // Whether the stage's code is running, or still has to be flushed.
  [[nodiscard]] virtual bool running() = 0;
  [[nodiscard]] bool finished() const { return finished_.load(); }

 protected:
  PipelineContext& pipeline() { return pipeline_; }
  std::deque<Output>& outputs() { return outputs_; }
  [[nodiscard]] std::uint64_t emitted() const;
  void count_workers(StageReport& report);  // Counts them from activities().

 private:
  const std::string name_;
  PipelineContext& pipeline_;
  std::deque<Output> outputs_;
  std::atomic<bool> finished_{false};
};

}  // namespace seda::detail
