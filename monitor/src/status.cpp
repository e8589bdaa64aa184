#include "seda/monitor/status.hpp"

#include <ranges>

#include "diagnosis.hpp"
#include "json_object.hpp"
#include "readings.hpp"

namespace seda::monitor {
namespace {

std::vector<std::string> quote_each(const std::vector<std::string>& texts) {
  return texts | std::views::transform(JsonObject::quote) | std::ranges::to<std::vector>();
}

JsonObject time_json(const WorkerTime& time) {
  JsonObject json;
  for (const auto& [name, part] : time_parts) {
    json.set(name, time.*part);
  }
  return json;
}

JsonObject recent_json(const Trend& trend) {
  return JsonObject{}
      .set("seconds", trend.seconds)
      .set("completed_per_s", trend.completed_per_second)
      .set("failed_per_s", trend.failed_per_second)
      .set("dropped_per_s", trend.dropped_per_second)
      .set("wait_p99_s", trend.wait.quantile(0.99))
      .set("service_p99_s", trend.service.quantile(0.99))
      .set("time_s", time_json(trend.time));
}

JsonObject stage_json(const Report& report, std::size_t index, const Trend& trend) {
  const StageReport& stage = report.stages[index];
  JsonObject json;
  for (const auto& [name, member] : counts) {
    json.set(name, stage.*member);
  }
  std::vector<std::string> inputs;
  inputs.reserve(stage.inputs.size());
  for (const auto& [upstream, output] : stage.inputs) {
    inputs.push_back(
        JsonObject{}.set("stage", report.stages[upstream].name).set("output", output).text());
  }
  const Diagnosis diagnosis = diagnose(report, index, trend);
  return json.set("workers", stage.workers)
      .set("workers_peak", stage.workers_peak)
      .set("workers_max", stage.workers_max)
      .set("workers_busy", stage.workers_busy)
      .set("workers_stuck", stage.workers_stuck)
      .set("queued", stage.queued)
      .set("queued_bytes", stage.queued_bytes)
      .set("capacity", room_of(stage).capacity)
      .set("max_bytes", room_of(stage).max_bytes)
      .set("oldest_in_flight_s", to_seconds(stage.oldest_in_flight))
      .set("wait_p50_s", to_seconds(stage.wait_p50))
      .set("wait_p99_s", to_seconds(stage.wait_p99))
      .set("verdict", to_string(stage.verdict))
      .set("finding", diagnosis.finding)
      .set("advice", diagnosis.advice)
      .set("resize_reason", stage.resize_reason)
      .set("time_s", time_json(stage.time))
      .set("recent", recent_json(trend))
      .set("position", index)
      .set("inputs", inputs);
}

}  // namespace

std::string status_json(const Report& report, const Report& earlier) {
  JsonObject stages;
  for (std::size_t i = 0; i < report.stages.size(); ++i) {
    stages.set(report.stages[i].name, stage_json(report, i, Trend::of(report, earlier, i)));
  }
  JsonObject json;
  json.set("elapsed_s", to_seconds(report.elapsed));
  report.bottleneck.empty() ? json.set("bottleneck", Value::null())
                            : json.set("bottleneck", report.bottleneck);
  const std::string_view running = report.stopping ? "stopping" : "running";
  return json.set("state", report.ended ? "ended" : running)
             .set("short_time_slices", Value::boolean(report.short_time_slices))
             .set("stages", stages)
             .set("errors", quote_each(report.errors))
             .set("unread", quote_each(report.unread))
             .text() +
         '\n';
}

}  // namespace seda::monitor
