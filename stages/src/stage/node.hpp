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

// What can be told of a stage at a glance.
enum class Pulse : std::uint8_t {
  idle,  // Ever since its last sample.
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

  // Gets the threads that the stage needs, or throws. Then inputs open, then sources go.
  virtual void start() {}
  virtual void open() {}
  virtual void go() {}

  // A stop has begun. It ends a source or an input.
  virtual void end_input() {}

  // See SourceEmit::resumable.
  [[nodiscard]] virtual bool is_resumable() const { return false; }

  // Fires SourceEmit::time_up, and so runs its callbacks.
  virtual void declare_time_up() {}

  // Whether it is a source that returned before any stop began.
  [[nodiscard]] virtual bool ran_to_its_end() const { return false; }

  // These come after the last step of a stop, or once every stage has finished. The remains are the
  // events and requests that have been counted but not yet destroyed or failed.
  [[nodiscard]] virtual std::size_t count_remains() { return 0; }
  virtual void discard_remains() {}
  virtual void join() {}

  // Whether every event has come and none is left to sweep.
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

  // For the supervisor only. A sample covers the time since the last.
  [[nodiscard]] virtual Pulse pulse() const { return Pulse::idle; }
  virtual void look_after(TimePoint /*now*/) {}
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

  // What becomes of events now, if the handler has thrown FatalError or OutputClosed.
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
  void count_workers(StageReport& report);  // By their activities.

 private:
  const std::string name_;
  PipelineContext& pipeline_;
  std::deque<Output> outputs_;
  std::atomic<bool> finished_{false};
};

}  // namespace seda::detail
