#include "run_session.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <optional>
#include <ranges>
#include <utility>

#include "exit_status.hpp"
#include "seda/scheduler/time/sleep.hpp"
#include "seda/stages/detail/joined.hpp"
#include "seda/stages/text.hpp"
#include "signal_watcher.hpp"
#include "terminal/report_text.hpp"

namespace seda::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration progress_period = 250ms;

// After a second signal, the readers of `failed` still get this long to save what was abandoned.
constexpr Duration last_grace = 500ms;

// After a second signal, the process waits only this long to write its trace and its report.
constexpr Duration longest_last_wait = 2s;

// Progress would garble events that go to the same screen, directly or through another program.
bool shares_screen_with_events(const config::PipelineFile& file) {
  struct stat output{};
  return file.writes_standard_output() && ::fstat(STDOUT_FILENO, &output) == 0 &&
         (S_ISFIFO(output.st_mode) || ::isatty(STDOUT_FILENO) == 1);
}

std::string what_is_left(const Report& report) {
  const std::uint64_t held = report.total(&StageReport::held);
  const bool may_defer = std::ranges::any_of(report.stages, &StageReport::resumable);
  return std::format("{} {} left to finish{}", held, held == 1 ? "event is" : "events are",
                     may_defer ? ", or to defer to the next run" : "");
}

class RunSession {
 public:
  RunSession(const config::PipelineFile& file, const RunOptions& options,
             const std::shared_ptr<Console>& console, Monitor monitor)
      : file_{file},
        options_{options},
        console_{*console},
        show_progress_{!options.quiet && console_.is_interactive() &&
                       !shares_screen_with_events(file)},
        pipeline_{start(file, console)},
        monitor_{std::move(monitor)} {
    pipeline_.detach_stuck();
    monitor_.watch(pipeline_);
  }
  RunSession(const RunSession&) = delete;
  RunSession& operator=(const RunSession&) = delete;
  ~RunSession() {
    done_.request_stop();
    signals_->stop();
  }

  Report wait() {
    signals_->start([this](int signal) { on_signal(signal); });
    TimePoint stop_at = options_.time_limit ? after(*options_.time_limit) : never;
    while (true) {
      const TimePoint wake = std::min(stop_at, show_progress_ ? after(progress_period) : never);
      if (auto report = pipeline_.wait_for(wake - Clock::now())) {
        if (show_progress_) {
          console_.show_progress("");
        }
        close_monitor(*report);
        return std::move(*report);
      }
      if (Clock::now() >= stop_at) {
        stop_at = never;
        pipeline_.request_stop();
      }
      if (show_progress_) {
        console_.show_progress(report_table(pipeline_.report()));
      }
    }
  }

 private:
  // Opening a FIFO can block, so signals keep their usual effect until the graph is built.
  Pipeline start(const config::PipelineFile& file, const std::shared_ptr<Console>& console) {
    Graph graph = file.build();
    signals_ = std::make_unique<SignalWatcher>(std::vector{SIGINT, SIGTERM, SIGHUP});
    PipelineOptions options = file.options();
    options.stack_signal = options_.listen ? SIGRTMIN : 0;
    options.log = [console](std::string_view line) { console->tell(line); };
    return Pipeline{std::move(graph), std::move(options)};
  }

  void close_monitor(Report& report) try {
    monitor_.close();
  } catch (const std::system_error& error) {
    report.errors.emplace_back(error.what());
    console_.tell(printable(error.what()));
  }

  // Returns what to tell the user.
  std::string reload() try {
    config::PipelineFile file = options_.reload();
    const PipelineTuning tunings = file.changes_since(file_);
    pipeline_.tune(tunings);
    file_ = std::move(file);
    const auto tuned = std::views::keys(tunings.stages);
    return tuned.empty() ? "reloaded; no stage has changed"
                         : std::format("reloaded; tuned {}", joined(tuned, ", "));
  } catch (const std::exception& error) {
    return std::format("not reloaded, and the run goes on as it was:\n{}",
                       printable(error.what(), "\n"));
  }

  void end_soon() {
    pipeline_.abandon(last_grace);
    pipeline_.wait();
    if (scheduler::sleep_until(after(longest_last_wait), done_.get_token())) {
      std::_Exit(exit_failure);
    }
  }

  void on_signal(int signal) {
    if (signal == SIGHUP) {
      console_.tell(reload());
    } else if (std::exchange(signalled_, true)) {
      end_soon();
    } else {
      pipeline_.request_stop();
      if (const Report report = pipeline_.report();
          console_.is_interactive() || (!options_.quiet && report.total(&StageReport::held) > 0)) {
        console_.tell(std::format("stopping: {}; a second {} ends the wait", what_is_left(report),
                                  signal == SIGINT ? "Ctrl-C" : "signal"));
      }
    }
  }

  // Once wait() has begun, only the thread of `signals_` uses these two.
  config::PipelineFile file_;  // The version that is in force.
  bool signalled_ = false;

  const RunOptions& options_;
  Console& console_;
  const bool show_progress_;
  std::stop_source done_;
  std::unique_ptr<SignalWatcher> signals_;
  Pipeline pipeline_;
  Monitor monitor_;
};

}  // namespace

int run_session(const config::PipelineFile& file, const RunOptions& options,
                const std::shared_ptr<Console>& console, Monitor monitor,
                const std::function<int(const Report&)>& finish) {
  std::optional<RunSession> session{std::in_place, file, options, console, std::move(monitor)};
  const Report report = session->wait();
  const int status = finish(report);
  session.reset();
  if (std::ranges::any_of(report.stages, &StageReport::stuck)) {
    // A return from main would destroy static objects that the threads left behind may yet use.
    std::fflush(nullptr);
    std::_Exit(status);
  }
  return status;
}

}  // namespace seda::cli
