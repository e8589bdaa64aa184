#include "changes.hpp"

#include <algorithm>
#include <format>
#include <initializer_list>
#include <set>

namespace seda::config {
namespace {

bool same(const Node& a, const Node& b) {
  return a.shape == b.shape && a.key == b.key && a.text == b.text &&
         std::ranges::equal(a.children, b.children, same);
}

const Node& entry_or_none(const Node& map, std::string_view key) {
  static const Node none;
  const Node* entry = map.find(key);
  return entry != nullptr ? *entry : none;
}

std::set<std::string> keys_of_either(const Node& a, const Node& b) {
  std::set<std::string> keys;
  for (const Node* map : {&a, &b}) {
    for (const Node& entry : map->children) {
      keys.insert(entry.key);
    }
  }
  return keys;
}

void refuse_changes(const Node& before, const Node& now, std::string_view owner,
                    std::initializer_list<std::string_view> tunable, Problems& problems) {
  for (const std::string& key : keys_of_either(before, now)) {
    const Node& old = entry_or_none(before, key);
    const Node& entry = entry_or_none(now, key);
    // `workers: dedicated` is a mode of the stage, not a size of its pool, so it cannot be tuned.
    const bool dedicated = old.text == "dedicated" || entry.text == "dedicated";
    if ((std::ranges::count(tunable, key) == 0 || dedicated) && !same(old, entry)) {
      problems.add(now.find(key) != nullptr ? entry.key_mark : now.key_mark,
                   std::format("{}'{}' has changed, which takes a restart", owner, key));
    }
  }
}

template <class T, class Optional = std::optional<T>>
Optional if_changed(const T& before, const T& now) {
  return before == now ? Optional{} : Optional{now};
}

}  // namespace

void refuse_fixed_changes(const Node& before, const Node& now, Problems& problems) {
  refuse_changes(before, now, "", {"stages", "shutdown_timeout"}, problems);
  const Node& old_stages = entry_or_none(before, "stages");
  const Node& stages = entry_or_none(now, "stages");
  for (const std::string& name : keys_of_either(old_stages, stages)) {
    const Node& old = entry_or_none(old_stages, name);
    const Node& stage = entry_or_none(stages, name);
    if (const bool typed = stage.find("type") != nullptr; typed != (old.find("type") != nullptr)) {
      problems.add(typed ? stage.key_mark : stages.key_mark,
                   std::format("the stage '{}' {}, which takes a restart", name,
                               typed ? "is new" : "is gone"));
    } else if (typed && stage.find("inputs") == nullptr) {  // A source has no tunable options.
      refuse_changes(old, stage, std::format("stage '{}': ", name), {}, problems);
    } else {
      refuse_changes(old, stage, std::format("stage '{}': ", name),
                     {"workers", "in_flight", "weight", "rate", "timeout"}, problems);
    }
  }
}

void add_tuning(const std::string& stage, const StageOptions& before, const StageOptions& now,
                PipelineTuning& tunings) {
  const StageTuning tuning{
      .workers = if_changed<Workers, OptionalWorkers>(before.workers, now.workers),
      .weight = if_changed(before.weight, now.weight),
      .rate = if_changed(before.rate.value_or(no_rate_limit), now.rate.value_or(no_rate_limit)),
      .timeout = if_changed(before.timeout.value_or(no_timeout), now.timeout.value_or(no_timeout)),
      .in_flight = if_changed<Workers, OptionalWorkers>(before.in_flight, now.in_flight)};
  if (tuning.workers || tuning.weight || tuning.rate || tuning.timeout || tuning.in_flight) {
    tunings.stages[stage] = tuning;
  }
}

}  // namespace seda::config
