#include "run.hpp"

#include <fcntl.h>

#include <filesystem>
#include <format>
#include <memory>

#include "attendant.hpp"
#include "exit_status.hpp"
#include "report_text.hpp"
#include "seda/builtin/write.hpp"
#include "seda/monitor/status.hpp"
#include "seda/stages/text.hpp"

namespace seda::cli {
namespace {

void check_own_output(const config::PipelineFile& file, std::string_view flag,
                      const std::string& path) {
  if (file.uses(path)) {
    throw UsageError{std::format("{}: the pipeline itself uses '{}'", flag, path)};
  }
  builtin::Write::check({.path = path, .if_exists = builtin::Write::IfExists::replace});
}

void check_own_outputs(const config::PipelineFile& file, const RunOptions& options) {
  const auto resolved = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (options.report_path) {
    check_own_output(file, "--report", *options.report_path);
  }
  if (options.trace_path) {
    check_own_output(file, "--trace", *options.trace_path);
    if (options.report_path && resolved(*options.trace_path) == resolved(*options.report_path)) {
      throw UsageError{"--trace and --report need a file each"};
    }
  }
}

Monitor open_monitor(const config::PipelineFile& file, const RunOptions& options,
                     Console& console) {
  Monitor monitor{{.listen = options.listen ? std::optional{options.listen->text()} : std::nullopt,
                   .trace = options.trace_path,
                   .secrets = file.variable_values()}};
  if (const auto address = monitor.address();
      address && (!options.quiet || options.listen.value_or(*address).port == 0)) {
    console.tell(std::format("listening on http://{}", address->text()));
  }
  return monitor;
}

Report report_of_failed_start(const config::PipelineFile& file, const std::exception& error) {
  Report report;
  report.ended = true;
  report.errors.emplace_back(error.what());
  for (const config::DeclaredStage& stage : file.stages()) {
    report.stages.emplace_back().name = stage.name;
  }
  return report;
}

bool wants_summary(const Report& report, const RunOptions& options, const Console& console) {
  // A stop that ran out of time must not then wait for a reader of its summary.
  const bool hurried = report.total(&StageReport::abandoned) > 0 && console.is_stalled();
  return !options.quiet && !hurried && !(report.output_closed && report.ok());
}

Report run_and_summarise(const config::PipelineFile& file, const RunOptions& options) {
  const auto console = std::make_shared<Console>();
  try {
    Report report = attend(file, options, console, open_monitor(file, options, *console));
    if (wants_summary(report, options, *console)) {
      console->print(report_table(report));
    }
    return report;
  } catch (const config::ConfigError&) {
    throw;
  } catch (const std::runtime_error& error) {
    console->print(printable(error.what(), "\n") + '\n');
    return report_of_failed_start(file, error);
  }
}

void save_report(const Report& report, const std::string& path) {
  const std::string json = monitor::status_json(report);
  std::string_view unwritten = json;
  auto file = builtin::Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(unwritten);
  file.close();
}

int exit_status_of(const Report& report) {
  if (report.total(&StageReport::abandoned) > 0) {
    return exit_abandoned;
  }
  if (report.went_wrong()) {
    return exit_failure;
  }
  return report.ok() ? exit_success : exit_unread;
}

}  // namespace

int run(const config::PipelineFile& file, const RunOptions& options) {
  check_own_outputs(file, options);
  const Report report = run_and_summarise(file, options);
  if (options.report_path) {
    save_report(report, *options.report_path);
  }
  return exit_status_of(report);
}

}  // namespace seda::cli
