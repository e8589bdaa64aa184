#include "report_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "seda/builtin/encoding.hpp"
#include "seda/builtin/record.hpp"
#include "seda/stages/text.hpp"

namespace seda::cli {
namespace {

using Row = std::vector<std::string>;

struct Count {
  const char* name;
  std::uint64_t StageReport::* member;
};

constexpr auto counts = std::to_array<Count>({{"received", &StageReport::received},
                                              {"completed", &StageReport::completed},
                                              {"failed", &StageReport::failed},
                                              {"dropped", &StageReport::dropped},
                                              {"abandoned", &StageReport::abandoned},
                                              {"held", &StageReport::held},
                                              {"emitted", &StageReport::emitted},
                                              {"retried", &StageReport::retried},
                                              {"timed_out", &StageReport::timed_out}});

// The first and the last column are text, and the others are numbers.
std::string align(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}", row.front(), widths.front());
    for (std::size_t column = 1; column + 1 < row.size(); ++column) {
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text += fmt::format("  {}\n", row.back());
  }
  return text;
}

void set_seconds(Record& record, std::string_view key, double seconds) {
  record.set(key, Value::number(fmt::format("{:.7f}", seconds)));
}

void set_object(Record& record, std::string_view key, const Record& object) {
  record.set(key, Value{Value::Kind::object, object.to_json()});
}

Record stage_json(const StageReport& stage) {
  Record json;
  for (const auto& [name, member] : counts) {
    json.set(name, static_cast<std::int64_t>(stage.*member));
  }
  json.set("workers", static_cast<std::int64_t>(stage.workers));
  json.set("workers_peak", static_cast<std::int64_t>(stage.workers_peak));
  json.set("stuck_workers", static_cast<std::int64_t>(stage.stuck_workers));
  set_seconds(json, "oldest_in_flight_s", to_seconds(stage.oldest_in_flight));
  set_seconds(json, "wait_p50_s", to_seconds(stage.wait_p50));
  set_seconds(json, "wait_p99_s", to_seconds(stage.wait_p99));
  json.set("verdict", to_string(stage.verdict));
  json.set("resize_reason", builtin::repair_utf8(stage.resize_reason));
  Record time;
  set_seconds(time, "idle", stage.time.idle);
  set_seconds(time, "on_cpu", stage.time.on_cpu);
  set_seconds(time, "awaiting_cpu", stage.time.awaiting_cpu);
  set_seconds(time, "blocked", stage.time.blocked);
  set_seconds(time, "downstream", stage.time.downstream);
  set_object(json, "time_s", time);
  return json;
}

}  // namespace

std::string report_table(const Report& report) {
  std::vector<Row> rows{{"stage"}};
  for (const StageReport& stage : report.stages) {
    rows.push_back({printable(stage.name)});
  }
  const auto add_column = [&](const char* title, auto cell) {
    rows.front().emplace_back(title);
    for (std::size_t i = 0; i < report.stages.size(); ++i) {
      rows[i + 1].push_back(fmt::to_string(cell(report.stages[i])));
    }
  };
  for (const Count& count : counts) {
    // A column of zeros is left out, but it is worth seeing that nothing failed.
    if (report.total(count.member) > 0 || count.member == &StageReport::failed) {
      add_column(count.name, std::mem_fn(count.member));
    }
  }
  add_column("workers", std::mem_fn(&StageReport::workers));
  add_column("verdict", [](const StageReport& stage) {
    return stage.resize_reason.empty()
               ? std::string{to_string(stage.verdict)}
               : fmt::format("{} (last resized because {})", to_string(stage.verdict),
                             printable(stage.resize_reason));
  });
  const std::string bottleneck =
      report.bottleneck.empty() ? "" : "; the bottleneck is " + printable(report.bottleneck);
  return fmt::format("{}{} {:.2f} s{}\n", align(rows), report.ended ? "Ran for" : "Running for",
                     to_seconds(report.elapsed), bottleneck);
}

std::string report_json(const Report& report) {
  Record json;
  set_seconds(json, "elapsed_s", to_seconds(report.elapsed));
  json.set("bottleneck",
           report.bottleneck.empty() ? Value::null() : Value::string(report.bottleneck));
  json.set("short_time_slices", Value::boolean(report.short_time_slices));
  Record stages;
  for (const StageReport& stage : report.stages) {
    stages.append(stage.name, {Value::Kind::object, stage_json(stage).to_json()});
  }
  set_object(json, "stages", stages);
  std::vector<std::string> errors;
  for (const std::string& error : report.errors) {
    Value::string(builtin::repair_utf8(error)).append_json(errors.emplace_back());
  }
  json.set("errors", Value{Value::Kind::array, fmt::format("[{}]", fmt::join(errors, ","))});
  return json.to_json() + '\n';
}

}  // namespace seda::cli
