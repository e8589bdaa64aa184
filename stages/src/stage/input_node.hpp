#pragma once

#include <memory>

#include "node.hpp"

namespace seda::detail {

// A `graph.input`. It has no thread: the senders are the host's.
class InputNode final : public Node {
 public:
  InputNode(const StagePlan& plan, Host& host) : Node{plan, host}, door_{plan.door} {}

  void open() override {
    door_->open(outputs(), [this] { finish(); });
  }

  void end_input() override { serves_stages() ? door_->bar_strangers(host()) : close(); }
  void close() { door_->close(); }
  [[nodiscard]] bool serves_stages() const { return door_->serves_stages(); }

  void write_off() override { door_->close(); }

  [[nodiscard]] std::size_t count_remains() override { return door_->desk().size(); }
  void discard_remains() override { door_->desk().shut(); }

  // The door calls finish() under its lock, so this waits for a close() on another thread.
  void join() override {
    door_->close();
    door_->desk().join();
  }

  [[nodiscard]] bool running() override { return false; }

  [[nodiscard]] StageReport report() override {
    StageReport report;
    report.kind = StageKind::input;
    report.received = report.completed = report.emitted = emitted();
    return report;
  }

 private:
  std::shared_ptr<Door> door_;
};

}  // namespace seda::detail
