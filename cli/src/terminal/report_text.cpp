#include "report_text.hpp"

#include <format>
#include <functional>

#include "seda/monitor/status.hpp"
#include "seda/stages/text.hpp"
#include "table.hpp"

namespace seda::cli {

std::string report_table(const Report& report) {
  std::vector<Row> rows{{"stage"}};
  for (const StageReport& stage : report.stages) {
    rows.push_back({printable(stage.name)});
  }
  const auto add_column = [&](const char* title, auto cell) {
    rows.front().emplace_back(title);
    for (std::size_t i = 0; i < report.stages.size(); ++i) {
      rows[i + 1].push_back(std::format("{}", cell(report.stages[i])));
    }
  };
  for (const monitor::Count& count : monitor::counts) {
    // A column of zeros is left out, but it is worth seeing that nothing failed.
    if (report.total(count.member) > 0 || count.member == &StageReport::failed) {
      add_column(count.name, std::mem_fn(count.member));
    }
  }
  add_column("workers", std::mem_fn(&StageReport::workers));
  add_column("verdict", [](const StageReport& stage) {
    return stage.resize_reason.empty()
               ? std::string{to_string(stage.verdict)}
               : std::format("{} (last resized because {})", to_string(stage.verdict),
                             printable(stage.resize_reason));
  });
  const std::string bottleneck =
      report.bottleneck.empty() ? "" : "; the bottleneck is " + printable(report.bottleneck);
  return std::format("{}{} {:.2f} s{}\n", align(rows), report.ended ? "Ran for" : "Running for",
                     to_seconds(report.elapsed), bottleneck);
}

}  // namespace seda::cli
