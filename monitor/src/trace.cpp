#include "trace.hpp"

#include <algorithm>
#include <utility>

#include "json_object.hpp"

namespace seda::monitor {
namespace {

using scheduler::Activity;

std::int64_t microseconds(Duration time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

JsonObject trace_event(std::string_view name, std::string_view phase, std::size_t stage,
                       Duration at) {
  return JsonObject{}
      .set("name", name)
      .set("ph", phase)
      .set("pid", stage + 1)
      .set("ts", microseconds(at));
}

}  // namespace

void Trace::add(const Report& report, const std::vector<std::vector<Activity>>& activities) {
  const Duration before = std::exchange(now_, report.elapsed);
  for (std::size_t stage = 0; stage < report.stages.size(); ++stage) {
    if (stage == tracks_.size()) {
      tracks_.push_back({report.stages[stage].name});
    }
    follow_counts(stage, report.stages[stage]);
    follow_threads(stage, activities[stage], before);
  }
}

void Trace::follow_counts(std::size_t stage, const StageReport& report) {
  Track& track = tracks_[stage];
  const auto count = [&](std::string_view name, std::string_view unit, auto& last, auto value) {
    if (std::exchange(last, value) != value && !report.inputs.empty()) {
      push(trace_event(name, "C", stage, now_).set("args", JsonObject{}.set(unit, value)).text());
    }
  };
  count("queue", "depth", track.queued, report.queued);
  count("pool", "workers", track.workers, report.workers);
  if (std::exchange(track.resizes, report.resizes) != report.resizes) {
    push(trace_event("resize", "i", stage, now_)
             .set("s", "p")
             .set("args",
                  JsonObject{}.set("workers", report.workers).set("reason", report.resize_reason))
             .text());
  }
}

void Trace::follow_threads(std::size_t stage, const std::vector<Activity>& threads,
                           Duration before) {
  std::map<pid_t, Span> open;
  std::map<pid_t, Span>& ended = tracks_[stage].spans;
  for (const auto& [thread, state, time] : threads) {
    const auto known = ended.find(thread);
    if (known != ended.end() && known->second.state == state) {
      open.insert(ended.extract(known));
    } else {
      open[thread] = {state, known != ended.end() ? now_ : std::max(now_ - time, before)};
    }
  }
  for (const auto& [thread, span] : ended) {
    push(event_for(stage, thread, span, now_));
  }
  ended = std::move(open);
}

std::string Trace::event_for(std::size_t stage, pid_t thread, const Span& span, Duration end) {
  return trace_event(to_string(span.state), "X", stage, span.begun)
      .set("tid", thread)
      .set("dur", microseconds(end - span.begun))
      .text();
}

void Trace::push(std::string event) {
  events_.push_back(std::move(event));
  if (events_.size() > most_events) {
    events_.pop_front();
    ++lost_;
  }
}

std::string Trace::json() const {
  std::vector<std::string> events;
  for (std::size_t stage = 0; stage < tracks_.size(); ++stage) {
    const Track& track = tracks_[stage];
    events.push_back(trace_event("process_name", "M", stage, {})
                         .set("args", JsonObject{}.set("name", track.name))
                         .text());
    for (const auto& [thread, span] : track.spans) {
      events.push_back(event_for(stage, thread, span, now_));
    }
  }
  return std::format(
      "{{\"otherData\":{{\"older_events_left_out\":{}}},\"traceEvents\":[\n{}{}{}\n]}}\n", lost_,
      joined(events, ",\n"), events_.empty() ? "" : ",\n", joined(events_, ",\n"));
}

}  // namespace seda::monitor
