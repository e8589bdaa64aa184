#include "stacks.hpp"

#include <algorithm>
#include <format>
#include <map>

#include "seda/stages/text.hpp"
#include "stack_capture.hpp"

namespace seda::monitor {
namespace {

using scheduler::Activity;

// Drops the engine's frames below the stage's own, and shortens long names.
Stack trimmed(Stack stack) {
  constexpr std::size_t longest = 200;
  stack.erase(std::ranges::find_if(stack,
                                   [](const std::string& name) {
                                     return name.starts_with("seda::detail::Worker::") ||
                                            name.starts_with("seda::detail::WorkerNode::") ||
                                            name.starts_with("seda::detail::SourceNode::") ||
                                            name.starts_with("seda::detail::IoPool::");
                                   }),
              stack.end());
  for (std::string& name : stack) {
    if (const std::size_t open = name.rfind('(');
        name.size() > longest / 2 && open != std::string::npos) {
      name.replace(open + 1, name.find(')', open) - open - 1, "...");
    }
    if (name.size() > longest) {
      name.replace(longest / 2, name.size() - longest, " ... ");
    }
  }
  return stack;
}

std::string heading(const StageReport& stage, Activity::State state,
                    const std::vector<Duration>& times) {
  const auto [least, most] = std::ranges::minmax(times);
  const std::string time =
      times.size() == 1 ? std::format("{:.3f} s", to_seconds(most))
                        : std::format("{:.3f} to {:.3f} s", to_seconds(least), to_seconds(most));
  const char* const who = stage.kind == StageKind::async ? "I/O thread" : "worker";
  return std::format(
      "{}: {} {}{} {}, {} {}\n", printable(stage.name), times.size(), who,
      times.size() == 1 ? "" : "s",
      state == Activity::State::downstream ? "waiting for a later stage" : to_string(state),
      stage.kind == StageKind::source ? "running for" : "in an event for", time);
}

}  // namespace

std::string stacks_text(const detail::Tap& tap) {
  const Report report = tap.report();
  const std::vector<std::vector<Activity>> activities = tap.activities();
  std::vector<pid_t> threads;
  for (const auto& stage : activities) {
    std::ranges::transform(stage, std::back_inserter(threads), &Activity::thread);
  }
  const bool captures = tap.stack_signal() != 0;
  const std::vector<Stack> stacks =
      captures ? capture_stacks(threads, tap.stack_signal()) : std::vector<Stack>(threads.size());

  std::string text;
  auto stack = stacks.begin();
  for (std::size_t stage = 0; stage < activities.size(); ++stage) {
    std::map<std::pair<Activity::State, Stack>, std::vector<Duration>> groups;
    for (const Activity& activity : activities[stage]) {
      groups[{activity.state, trimmed(*stack++)}].push_back(activity.time);
    }
    for (const auto& [group, times] : groups) {
      text += heading(report.stages[stage], group.first, times);
      for (const std::string& name : group.second) {
        text += std::format("    {}\n", printable(name));
      }
      text += group.second.empty() && captures ? "    (no stack could be had)\n\n" : "\n";
    }
  }
  if (threads.empty()) {
    return "No worker is busy.\n";
  }
  return captures ? text
                  : text + "For stacks, the program must set PipelineOptions::stack_signal.\n";
}

}  // namespace seda::monitor
