#include <boost/algorithm/string/replace.hpp>
#include <format>
#include <functional>
#include <iterator>

#include "readings.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/monitor/status.hpp"

namespace seda::monitor {
namespace {

std::string label_of(const StageReport& stage) {
  std::string name = builtin::repair_utf8(stage.name);
  boost::replace_all(name, "\\", "\\\\");
  boost::replace_all(name, "\"", "\\\"");
  boost::replace_all(name, "\n", "\\n");
  return std::format("stage=\"{}\"", name);
}

// Writes one family of metrics after another, each for every stage in turn.
class Exposition {
 public:
  explicit Exposition(const Report& report) : report_{report} {
    std::ranges::transform(report.stages, std::back_inserter(labels_), label_of);
  }

  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    std::format_to(std::back_inserter(text_), "# HELP seda_{0} {2}\n# TYPE seda_{0} {1}\n", name,
                   type, help);
  }

  void single(double value) {
    std::format_to(std::back_inserter(text_), "seda_{} {}\n", name_, value);
  }

  // `value` is a member of StageReport, or a function of one.
  template <class Value>
  void each(Value value, std::string_view label = {}, std::string_view choice = {}) {
    const std::string more = label.empty() ? "" : std::format(",{}=\"{}\"", label, choice);
    for (std::size_t stage = 0; stage < labels_.size(); ++stage) {
      line("", stage, more, std::invoke(value, report_.stages[stage]));
    }
  }

  template <class Value>
  void family(std::string_view name, std::string_view type, std::string_view help, Value value) {
    family(name, type, help);
    each(value);
  }

  void histogram(std::string_view name, std::string_view help, Distribution StageReport::* member) {
    family(name, "histogram", help);
    std::vector<std::string> bounds(Distribution::bounds.size() + 1, ",le=\"+Inf\"");
    std::ranges::transform(Distribution::bounds, bounds.begin(),
                           [](double bound) { return std::format(",le=\"{:g}\"", bound); });
    for (std::size_t stage = 0; stage < labels_.size(); ++stage) {
      const Distribution& times = report_.stages[stage].*member;
      if (report_.stages[stage].inputs.empty()) {
        continue;
      }
      for (std::size_t i = 0; i < bounds.size(); ++i) {
        line("_bucket", stage, bounds[i], times.at_most.at(i));
      }
      line("_sum", stage, "", times.sum);
      line("_count", stage, "", times.count());
    }
  }

  std::string take() { return std::move(text_); }

 private:
  void line(std::string_view suffix, std::size_t stage, std::string_view more, auto value) {
    std::format_to(std::back_inserter(text_), "seda_{}{}{{{}{}}} {}\n", name_, suffix,
                   labels_[stage], more, value);
  }

  const Report& report_;
  std::vector<std::string> labels_;
  std::string_view name_;
  std::string text_;
};

using S = StageReport;

void add_events(Exposition& out) {
  out.family("events_received_total", "counter", "Events that came to the stage.", &S::received);
  out.family("events_completed_total", "counter", "Events that it handled.", &S::completed);
  out.family("events_failed_total", "counter", "Events that failed or were rejected.", &S::failed);
  out.family("events_rejected_total", "counter", "Those that the queue turned away.", &S::rejected);
  out.family("events_dropped_total", "counter", "Events dropped or cancelled.", &S::dropped);
  out.family("events_abandoned_total", "counter", "Events abandoned at a stop.", &S::abandoned);
  out.family("events_deferred_total", "counter", "Events left for the next run.", &S::deferred);
  out.family("events_emitted_total", "counter", "Events that it sent on.", &S::emitted);
  out.family("events_skipped_total", "counter", "Input that it passed over on purpose.",
             &S::skipped);
  out.family("events_held", "gauge", "Events that are waiting or in the handler.", &S::held);
  out.family("attempts_retried_total", "counter", "Attempts that were followed by another.",
             &S::retried);
  out.family("attempts_timed_out_total", "counter", "Attempts that timed out.", &S::timed_out);
  out.family("ticks_skipped_total", "counter", "Ticks of periodic timers left out.",
             &S::ticks_skipped);
  out.family("oldest_in_flight_seconds", "gauge",
             "The longest that an event has been in the handler.",
             [](const S& stage) { return to_seconds(stage.oldest_in_flight); });
  out.histogram("wait_duration_seconds", "Time in the queue.", &S::wait);
  out.histogram("service_duration_seconds", "Time in the handler.", &S::service);
}

void add_queues(Exposition& out) {
  out.family("events_queued", "gauge", "Events that are waiting.", &S::queued);
  out.family("queued_bytes", "gauge", "Their size.", &S::queued_bytes);
  out.family("queue_capacity", "gauge", "How many events can wait.",
             [](const S& stage) { return room_of(stage).capacity; });
  out.family("queue_max_bytes", "gauge", "How many bytes can wait.",
             [](const S& stage) { return room_of(stage).max_bytes; });
}

void add_workers(Exposition& out) {
  out.family("workers", "gauge", "Workers, by what they are doing.");
  out.each(&S::workers_busy, "state", "busy");
  out.each(&S::workers_downstream, "state", "downstream");
  out.each(&S::workers_stuck, "state", "stuck");
  out.each(
      [](const S& s) {
        return s.workers - std::min(s.workers, s.workers_busy + s.workers_downstream);
      },
      "state", "idle");
  out.family("pool_size", "gauge", "How many workers may run at once.", &S::workers);
  out.family("workers_max", "gauge", "The limit on that.", &S::workers_max);
  out.family("pool_resizes_total", "counter", "Changes of size by the controller.", &S::resizes);
  out.family("threads", "gauge", "Threads, parked ones included.", &S::threads);
  out.family("worker_seconds_total", "counter", "Where the workers' time went.");
  for (const auto& part : time_parts) {
    out.each([&](const S& stage) { return stage.time.*part.second; }, "state", part.first);
  }
}

}  // namespace

std::string metrics_text(const Report& report) {
  Exposition out{report};
  out.family("uptime_seconds", "gauge", "Time since the pipeline started.");
  out.single(to_seconds(report.elapsed));
  add_events(out);
  add_queues(out);
  add_workers(out);
  out.family("verdict", "gauge", "1 for what limits the stage, and 0 for the rest.");
  for (std::size_t number = 0; number < verdict_count; ++number) {
    const auto verdict = static_cast<Verdict>(number);
    out.each([&](const S& stage) { return stage.verdict == verdict ? 1 : 0; }, "verdict",
             to_string(verdict));
  }
  out.family("bottleneck", "gauge", "1 for the stage that holds the others back.",
             [&](const S& stage) { return stage.name == report.bottleneck ? 1 : 0; });
  return out.take();
}

}  // namespace seda::monitor
