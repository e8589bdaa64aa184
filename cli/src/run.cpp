#include "run.hpp"

#include <fcntl.h>

#include <filesystem>
#include <format>
#include <memory>
#include <system_error>

#include "exit_status.hpp"
#include "run_session.hpp"
#include "seda/builtin/descriptor.hpp"
#include "seda/builtin/write.hpp"
#include "seda/monitor/status.hpp"
#include "seda/stages/text.hpp"
#include "terminal/report_text.hpp"

namespace seda::cli {
namespace {

// How long the command waits for a reader of standard error to take its last lines.
constexpr Duration max_wait_after_end = std::chrono::seconds{1};
constexpr Duration max_wait_after_stop = std::chrono::milliseconds{200};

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

// Returns false if the write failed. A broken pipe does not count as a failure.
bool save_report(const Report& report, const std::string& path, Console& console) try {
  const std::string json = monitor::status_json(report);
  std::string_view unwritten = json;
  auto file = builtin::Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(unwritten);
  file.close();
  return true;
} catch (const std::system_error& error) {
  if (error.code() == std::errc::broken_pipe) {
    return true;
  }
  console.tell(printable(error.what()));
  return false;
}

int exit_status_of(const Report& report, bool saved) {
  if (report.total(&StageReport::abandoned) > 0) {
    return exit_abandoned;
  }
  if (report.went_wrong() || !saved) {
    return exit_failure;
  }
  return report.ok() ? exit_success : exit_unread;
}

// Writes the last lines and the report, and returns the exit status.
int finish_run(const Report& report, const RunOptions& options, Console& console) {
  const Duration max_wait = report.stopping ? max_wait_after_stop : max_wait_after_end;
  console.flush(max_wait);  // First, since the report may go to the same stream.
  const bool saved = !options.report_path || save_report(report, *options.report_path, console);
  if (!saved) {
    console.flush(max_wait);
  }
  return exit_status_of(report, saved);
}

}  // namespace

int run(const config::PipelineFile& file, const RunOptions& options) {
  check_own_outputs(file, options);
  const auto console = std::make_shared<Console>();
  const auto finish = [&](const Report& report) {
    if (!options.quiet && !(report.output_closed && report.ok())) {
      console->print(report_table(report));
    }
    return finish_run(report, options, *console);
  };
  try {
    return run_session(file, options, console, open_monitor(file, options, *console), finish);
  } catch (const config::ConfigError&) {
    console->flush(max_wait_after_end);
    throw;
  } catch (const std::runtime_error& error) {
    console->print(printable(error.what(), "\n") + '\n');
    return finish_run(report_of_failed_start(file, error), options, *console);
  }
}

}  // namespace seda::cli
