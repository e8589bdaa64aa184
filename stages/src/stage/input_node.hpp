#pragma once

#include <memory>

#include "node.hpp"

namespace seda::detail {

// The node of a `graph.input`. It has no thread: the application's threads are the senders.
class InputNode final : public Node {
 public:
  InputNode(const StagePlan& plan, PipelineContext& pipeline)
      : Node{plan, pipeline}, channel_{plan.channel} {}

  void open() override {
    channel_->open(outputs(), [this] { finish(); });
  }

  void end_input() override {
    serves_stages() ? channel_->refuse_outside_senders(pipeline()) : close();
  }
  void close() { channel_->close(); }
  [[nodiscard]] bool serves_stages() const { return channel_->serves_stages(); }

  void write_off() override { channel_->close(); }

  [[nodiscard]] std::size_t count_leftovers() override {
    return channel_->pending_requests().size();
  }
  void discard_leftovers() override { channel_->pending_requests().shut(); }

  // The channel calls finish() under its lock, so this waits for a close() on another thread.
  void join() override {
    channel_->close();
    channel_->pending_requests().join();
  }

  [[nodiscard]] bool running() override { return false; }

  [[nodiscard]] StageReport report() override {
    StageReport report;
    report.kind = StageKind::input;
    report.received = report.completed = report.emitted = emitted();
    return report;
  }

 private:
  std::shared_ptr<InputChannel> channel_;
};

}  // namespace seda::detail
