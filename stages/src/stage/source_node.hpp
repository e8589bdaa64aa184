#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "node.hpp"
#include "policy/failure_reporter.hpp"
#include "report/bounded_list.hpp"
#include "seda/scheduler/os/wakeup.hpp"
#include "seda/scheduler/pool/time_meter.hpp"

namespace seda::detail {

// A source or a loop: one call of the user's code, or more after restarts, on a dedicated thread.
class SourceNode final : public Node, FailureSink {
 public:
  SourceNode(StagePlan plan, PipelineContext& pipeline);

  void start() override;
  void go() override;
  void end_input() override;
  void join() override;
  [[nodiscard]] bool running() override { return running_.load(); }
  [[nodiscard]] bool is_resumable() const override { return resumable_.load(); }
  void declare_time_up() override { time_up_.request_stop(); }
  [[nodiscard]] bool ran_to_its_end() const override { return ran_to_its_end_.load(); }
  [[nodiscard]] StageReport report() override;
  void report_missed_input(Report& report) override;
  std::vector<scheduler::Activity> activities() override { return meter_.activities(); }
  [[nodiscard]] std::size_t least_threads() override { return 1; }
  [[nodiscard]] std::size_t threads() const override { return running_ ? 1 : 0; }
  [[nodiscard]] WorkState work_state() const override {
    return sampled_last_ ? WorkState::idle : WorkState::busy;
  }
  Sample sample(TimePoint now, Duration interval) override;

 private:
  void run();
  bool await_restart(const std::exception_ptr& error);
  void fail(WorkerContext& context, void* event, HandlerError error) noexcept override;
  void log(std::string_view message) override { failure_reporter_.log(message); }
  void close() override { finish(); }
  void skip(std::uint64_t count) override { skipped_.fetch_add(count, std::memory_order_relaxed); }
  void error(std::string_view text) override;
  void unread(std::string_view text) override;
  void resumable() override { resumable_ = true; }
  std::stop_token time_up() override { return time_up_.get_token(); }
  void issue(const scheduler::EventContextPtr& receipt) override;
  std::size_t backlog() override;

  const std::unique_ptr<Handler> handler_;
  const std::optional<Retry> restart_;
  FailureReporter failure_reporter_;
  std::atomic<std::uint64_t> failed_{0};
  std::atomic<std::uint64_t> skipped_{0};
  std::atomic<bool> resumable_{false};
  std::atomic<bool> ran_to_its_end_{false};
  BoundedList errors_{name()};
  BoundedList unread_{name()};
  std::atomic<unsigned> restarts_{0};
  std::stop_source stop_;
  std::stop_source time_up_;
  scheduler::TimeMeter meter_;
  scheduler::Wakeup go_;
  std::atomic<bool> running_{false};
  bool sampled_last_ = false;
  std::once_flag queues_found_;
  std::vector<scheduler::Queue*> later_queues_;
  std::thread thread_;
};

}  // namespace seda::detail
