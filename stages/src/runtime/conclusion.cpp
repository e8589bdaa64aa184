#include "conclusion.hpp"

#include <algorithm>
#include <atomic>
#include <format>
#include <memory>
#include <optional>

#include "seda/stages/text.hpp"

namespace seda::detail {

bool Conclusion::run(Report& report) {
  bool all_returned = true;
  for (QueueNode* node : topology_.workers()) {
    StageReport& stage = *std::ranges::find(report.stages, node->name(), &StageReport::name);
    if (node->handler().traits().has_conclude && !stage.stuck && !node->has_stragglers() &&
        !call(*node, report)) {
      stage.stuck = true;
      all_returned = false;
    }
  }
  return all_returned;
}

bool Conclusion::call(QueueNode& node, Report& report) {
  // A stop that has used up its time still leaves this long to clean up.
  constexpr Duration least_patience = std::chrono::milliseconds{200};
  struct Result {
    std::optional<std::string> error;
    std::atomic<bool> returned{false};
  };
  const auto result = std::make_shared<Result>();
  blocking_tasks_.run([this, &node, result, so_far = report] {
    pipeline_.enter_thread();
    const LogSink log = [&](std::string_view line) {
      pipeline_.journal().log(std::format("{}: {}", node.name(), line));
    };
    try {
      node.handler().conclude(so_far, log);
    } catch (...) {
      result->error = describe(std::current_exception());
      log(*result->error);
    }
    result->returned = true;
    wakeup_.notify();
  });
  const TimePoint earliest_end = after(least_patience);
  while (!result->returned) {
    const TimePoint end = std::max(earliest_end, after(shutdown_.time_left()));
    if (Clock::now() >= end) {
      return false;
    }
    wakeup_.wait_until(end);
  }
  if (result->error) {
    report.errors.push_back(std::format("{}: {}", node.name(), *result->error));
  }
  return true;
}

}  // namespace seda::detail
